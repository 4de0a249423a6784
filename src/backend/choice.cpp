// Which back ends a build has, and how one is chosen for a call.
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "backend/backend.hpp"
#include "backend/gpu.hpp"
#include "backend/host/threads.hpp"

#ifdef CUEXPR_HAS_CUDA
#include "backend/cuda/cuda_backend.hpp"
#endif

namespace cuexpr::backend {
namespace {

using plan::GivenArray;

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

/// Whether the call is for a GPU whatever its size.
bool needs_gpu(std::span<const GivenArray> arrays, const CallOptions& options) {
  const auto array = std::ranges::find_if(arrays, &GivenArray::is_on_device);
  if (array != arrays.end() && options.device == Device::Cpu) {
    throw Error{ErrorKind::Argument, array->label() + " is on the GPU, but the device is the CPU"};
  }
  return array != arrays.end() || options.device == Device::Gpu ||
         options.dispatch != Dispatch::Auto;
}

/// The rates are fixed, so that the same call always gets the same device. Whether the GPU has
/// started is therefore not looked at: a job that is soon done stays on the CPU, and never starts
/// it.
template <class Work>
bool gpu_pays(const Work& work, const CallOptions& options) {
  constexpr double soon_done_seconds = 5e-3;
  const int threads = host::thread_count(options.threads);
  const double on_cpu = cpu_backend().expected_seconds(work, threads);
  return on_cpu >= soon_done_seconds &&
         options.gpu_start_seconds + gpu_backend()->expected_seconds(work, threads) < on_cpu;
}

template <class Describe>
std::unique_ptr<Context> choose(Demand demand, const CallOptions& options,
                                const Describe& describe) {
  check_options(options);
  demand.is_binding = needs_gpu(demand.arrays, options);
  if (demand.is_binding) return require_gpu().open(demand, options);

  const GpuBackend* gpu = options.device == Device::Auto ? gpu_backend() : nullptr;
  if (gpu != nullptr && gpu_pays(describe(), options) && gpu->why_unusable().empty()) {
    if (std::unique_ptr<Context> context = gpu->open(demand, options)) return context;
  }
  return cpu_backend().open(demand, options);
}

}  // namespace

const GpuBackend* gpu_backend() noexcept {
#ifdef CUEXPR_HAS_CUDA
  return &cuda::cuda_backend();
#else
  return nullptr;
#endif
}

const GpuBackend& require_gpu() {
  const std::string reason = why_no_gpu();
  if (!reason.empty()) throw Error{ErrorKind::Device, "there is no GPU to use: " + reason};
  return *gpu_backend();
}

std::unique_ptr<Context> open_for(const plan::Plan& plan, const CallOptions& options,
                                  const char* waits) {
  return choose({.arrays = plan.arrays, .waits = waits}, options,
                [&]() -> const plan::Plan& { return plan; });
}

std::unique_ptr<Context> open_for(std::span<const GivenArray> arrays, const CallOptions& options,
                                  const std::function<Workload()>& describe) {
  return choose({.arrays = arrays, .waits = "a batch or a fit"}, options, describe);
}

int checked_threads(int threads) {
  if (threads >= 0) return host::thread_count(threads);
  throw Error{ErrorKind::Argument, fmt::format("the option threads is {}", threads),
              "give a count, or 0 for every core"};
}

}  // namespace cuexpr::backend
