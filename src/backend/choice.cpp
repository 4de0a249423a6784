#include "backend/choice.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "backend/cpu/passes.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/rates.hpp"
#include "backend/cuda/staging/staging.hpp"
#include "backend/host/threads.hpp"

namespace cuexpr::backend {
namespace {

void check_options(const CallOptions& options) {
  if (options.device == Device::Cpu && options.dispatch != Dispatch::Auto) {
    throw Error{ErrorKind::Argument,
                "a dispatch strategy runs on the GPU, but the device is the CPU"};
  }
  if (options.threads != 0) checked_threads(options.threads);
  if (options.working_bytes < least_working_bytes) {
    throw Error{ErrorKind::Argument,
                fmt::format("the option working_bytes is {}, below 1 MiB", options.working_bytes)};
  }
}

/// By fixed rates, so that the same call always gets the same device. Whether CUDA has started is
/// therefore not looked at: a job that is soon done stays on the CPU, and never starts it.
template <class GpuSeconds>
bool gpu_pays(double cpu_seconds, const CallOptions& options, const GpuSeconds& gpu_seconds) {
  constexpr double soon_done_seconds = 5e-3;
  return cpu_seconds >= soon_done_seconds &&
         options.gpu_start_seconds + gpu_seconds() < cpu_seconds;
}

/// Whether the call is for a GPU whatever its size.
bool needs_gpu(std::span<const GivenArray> arrays, const CallOptions& options) {
  const auto array = std::ranges::find_if(arrays, &GivenArray::is_on_device);
  if (array != arrays.end() && options.device == Device::Cpu) {
    throw Error{ErrorKind::Argument, array->label() + " is on the GPU, but the device is the CPU"};
  }
  return array != arrays.end() || options.device == Device::Gpu ||
         options.dispatch != Dispatch::Auto;
}

/// The GPU that holds the device arrays, or else the current one.
int gpu_for(std::span<const GivenArray> arrays) {
  const GivenArray* first = nullptr;
  int chosen = cuda::current_device();
  for (const GivenArray& array : arrays) {
    if (!array.is_on_device() || array.view->size() == 0) continue;
    // A kernel's fault would break every later CUDA call of the process.
    const std::optional<int> device = cuda::device_of(array.view->data());
    if (!device) {
      throw Error{ErrorKind::Argument,
                  array.label() + " is given as a device array, but is in host memory"};
    }
    if (first != nullptr && *device != chosen) {
      throw Error{ErrorKind::Argument, fmt::format("{} is on GPU {}, but {} is on GPU {}",
                                                   array.label(), *device, first->label(), chosen)};
    }
    first = &array;
    chosen = *device;
  }
  return chosen;
}

/// `waits` names a call that waits for the GPU even if its arrays are all there, or is null.
template <class Pays>
std::optional<int> choose(std::span<const GivenArray> arrays, const CallOptions& options,
                          const char* waits, const Pays& pays) {
  check_options(options);
  const bool is_needed = needs_gpu(arrays, options);
  if (!is_needed && (options.device == Device::Cpu || !pays(host::thread_count(options.threads)) ||
                     !why_no_gpu().empty())) {
    return std::nullopt;
  }
  cuda::require_gpu();
  const int gpu = gpu_for(arrays);
  const cuda::DeviceScope scope{gpu};
  std::optional<Error> fault = cuda::fault_of_kernels();
  if (!fault && !is_needed) fault = cuda::fault_of_memory();
  if (waits == nullptr && !std::ranges::all_of(arrays, &GivenArray::is_on_device)) {
    waits = "a call with host arrays";
  }
  if (!fault && waits != nullptr && cuda::is_capturing(options.stream)) {
    fault = Error{ErrorKind::Argument, fmt::format("{} cannot be captured in a CUDA graph", waits),
                  "call it before or after the capture, or on a stream that takes no part in it"};
  }
  if (fault && is_needed) throw std::move(*fault);
  return fault ? std::nullopt : std::optional{gpu};
}

}  // namespace

int checked_threads(int threads) {
  if (threads >= 0) return host::thread_count(threads);
  throw Error{ErrorKind::Argument, fmt::format("the option threads is {}", threads),
              "give a count, or 0 for every core"};
}

std::optional<int> choose_gpu(const Plan& plan, const CallOptions& options) {
  return choose(plan.arrays, options, nullptr, [&](int threads) {
    double on_cpu = 0;
    for (const Pass& pass : plan.passes) {
      on_cpu += cpu::expected_seconds(pass.program(), pass.rows(), threads);
    }
    return gpu_pays(on_cpu, options, [&] {
      double on_gpu = 0;
      for (const Pass& pass : plan.passes) {
        on_gpu += cuda::expected_staged_seconds(pass.program(), pass.arguments, threads);
      }
      return on_gpu;
    });
  });
}

std::optional<int> choose_gpu(std::span<const GivenArray> arrays, const CallOptions& options,
                              const std::function<Workload(int threads)>& estimate) {
  return choose(arrays, options, "a batch or a fit", [&](int threads) {
    const Workload work = estimate(threads);
    return gpu_pays(work.cpu_seconds, options, [&] {
      return cuda::seconds_to_start + cuda::seconds_to_copy(work.copied_bytes, threads) +
             work.gpu_instructions / cuda::instructions_a_second;
    });
  });
}

}  // namespace cuexpr::backend
