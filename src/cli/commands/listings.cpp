// `cuexpr functions` and `cuexpr devices`.
#include "cli/commands.hpp"
#include "cli/console.hpp"

#include <cuexpr/devices.hpp>
#include <cuexpr/functions.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace cuexpr::cli {

void list_functions() {
  const auto call = [](const FunctionInfo& function) {
    return fmt::format("{}({})", function.name, function.parameters);
  };
  const std::vector<FunctionInfo> functions = builtin_functions();
  std::size_t width = 0;
  for (const FunctionInfo& function : functions) width = std::max(width, call(function).size());

  std::string text;
  for (const FunctionInfo& function : functions) {
    text += fmt::format("{:{}}  {}", call(function), width, function.summary);
    if (!function.aliases.empty()) {
      text += fmt::format(" (also {})", fmt::join(function.aliases, ", "));
    }
    text += '\n';
  }
  print(text);
}

void list_devices() {
  const int threads = cpu_threads();
  std::string text = fmt::format("cpu: {} thread{}\n", threads, threads == 1 ? "" : "s");
  const std::vector<GpuInfo> found = gpus();
  for (const GpuInfo& gpu : found) {
    text +=
        fmt::format("gpu {}: {}, compute capability {}.{}, {} multiprocessors, {:.1f} GiB\n",
                    gpu.index, gpu.name, gpu.compute_capability / 10, gpu.compute_capability % 10,
                    gpu.multiprocessors, static_cast<double>(gpu.memory_bytes) / 0x1p30);
  }
  if (found.empty()) text += fmt::format("gpu: none ({})\n", why_no_gpu());
  print(text);
}

}  // namespace cuexpr::cli
