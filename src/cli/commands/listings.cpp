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

void list_devices() { print(describe_devices()); }

}  // namespace cuexpr::cli
