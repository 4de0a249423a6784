#include "runtime/execution.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "cpu/blocks.hpp"
#include "cuda/api.hpp"
#include "cuda/staging.hpp"

namespace cuexpr::runtime {
namespace {

bool wants_gpu(std::span<const Pass> passes, const CallOptions& options) {
  const bool wants_cpu = options.device == Device::Cpu;
  if (wants_cpu && options.dispatch != Dispatch::Auto) {
    throw Error{ErrorKind::Argument,
                "a dispatch strategy runs on the GPU, but the device is the CPU"};
  }
  for (const Pass& pass : passes) {
    const auto array = std::ranges::find_if(pass.arrays, &PassArray::is_on_device);
    if (array == pass.arrays.end()) continue;
    if (!wants_cpu) return true;
    throw Error{ErrorKind::Argument, array->label() + " is on the GPU, but the device is the CPU"};
  }
  if (options.device != Device::Auto || options.dispatch != Dispatch::Auto) return !wants_cpu;

  const auto pays = [](const Pass& pass) {
    return cuda::expected_staged_seconds(pass.executable->program, pass.arguments.rows) <
           cpu::expected_seconds(pass.executable->program, pass.arguments.rows);
  };
  return std::ranges::any_of(passes, pays) && why_no_gpu().empty();
}

/// The GPU that holds the device arrays, or else the current one.
int gpu_for(std::span<const Pass> passes) {
  const PassArray* first = nullptr;
  int chosen = cuda::current_device();
  for (const Pass& pass : passes) {
    for (const PassArray& array : pass.arrays) {
      if (!array.is_on_device() || array.view->size() == 0) continue;
      // A kernel's fault would break every later CUDA call of the process.
      const std::optional<int> device = cuda::device_of(array.view->data());
      if (!device) {
        throw Error{ErrorKind::Argument,
                    array.label() + " is given as a device array, but is in host memory"};
      }
      if (first != nullptr && *device != chosen) {
        throw Error{ErrorKind::Argument,
                    fmt::format("{} is on GPU {}, but {} is on GPU {}", array.label(), *device,
                                first->label(), chosen)};
      }
      first = &array;
      chosen = *device;
    }
  }
  return chosen;
}

Dispatch run_on_gpu(const Pass& pass, const CallOptions& options) {
  if (pass.is_on_device()) {
    return cuda::run(*pass.executable, pass.arguments, options);
  }
  std::vector<cuda::ArrayArgument> arrays(pass.arrays.size());
  std::ranges::transform(pass.arrays, arrays.begin(), [](const PassArray& array) {
    return cuda::ArrayArgument{array.argument, size_of(array.view->dtype()), !array.is_on_device()};
  });
  return cuda::run_staged(*pass.executable, pass.arguments, arrays, options);
}

}  // namespace

std::optional<int> choose_gpu(std::span<const Pass> passes, const CallOptions& options) {
  if (!wants_gpu(passes, options)) return std::nullopt;
  cuda::require_gpu();
  return gpu_for(passes);
}

CallInfo execute(std::span<const Pass> passes, const CallOptions& options) {
  const std::optional<int> gpu = choose_gpu(passes, options);
  if (!gpu) {
    for (const Pass& pass : passes) cpu::run(pass.executable->program, pass.arguments);
    return {Device::Cpu, Dispatch::Auto};
  }
  const cuda::DeviceScope scope{*gpu};
  CallInfo info{Device::Gpu,
                options.dispatch == Dispatch::Auto ? Dispatch::Switch : options.dispatch};
  for (const Pass& pass : passes) {
    if (pass.arguments.rows > 0) info.dispatch = run_on_gpu(pass, options);
  }
  return info;
}

WarmInfo warm_up(std::span<const Pass> passes, const CallOptions& options) {
  WarmInfo info;
  const std::optional<int> gpu = choose_gpu(passes, options);
  if (!gpu) return info;
  const cuda::DeviceScope scope{*gpu};
  for (const Pass& pass : passes) info = cuda::warm_up(*pass.executable, options.dispatch);
  return info;
}

}  // namespace cuexpr::runtime
