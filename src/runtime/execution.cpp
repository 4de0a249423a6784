#include "runtime/execution.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "backend/cpu/passes.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/staging/staging.hpp"
#include "backend/host/progress.hpp"
#include "backend/host/threads.hpp"
#include "backend/choice.hpp"

namespace cuexpr::runtime {
namespace {

using HostMemory = std::unique_ptr<void, void (*)(void*)>;

HostMemory place_on_host(Plan& plan) {
  if (plan.temporary_bytes == 0) return {nullptr, std::free};
  // With small pages, first touching a large block costs more than computing it.
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t alignment = plan.temporary_bytes < 2 * huge_page ? 256 : huge_page;
  const std::size_t bytes = (plan.temporary_bytes + alignment - 1) / alignment * alignment;
  HostMemory memory{std::aligned_alloc(alignment, bytes), std::free};
  if (!memory) {
    throw Error{ErrorKind::OutOfMemory,
                fmt::format("there is no host memory for {} bytes of temporary results", bytes)};
  }
  if (alignment == huge_page) madvise(memory.get(), bytes, MADV_HUGEPAGE);
  plan.place_temporaries(memory.get(), Place::Host);
  return memory;
}

CallInfo run_on_cpu(Plan& plan, const CallOptions& options) {
  const HostMemory temporaries = place_on_host(plan);
  host::Progress progress{options, plan.rows()};
  progress.report();
  const int threads = host::thread_count(options.threads);
  for (const Pass& pass : plan.passes) cpu::run(pass.program(), pass.arguments, threads, progress);
  return {Device::Cpu, Dispatch::Auto};
}

CallInfo run_on_gpu(Plan& plan, CallOptions options) {
  // Temporaries stay on the device if the inputs are there, unless they would crowd out the staging
  // of host outputs. A call with host inputs waits anyway, and may be of any size.
  const bool has_host_arrays = !std::ranges::all_of(plan.arrays, &GivenArray::is_on_device);
  const bool has_host_inputs = std::ranges::any_of(plan.arrays, [](const GivenArray& array) {
    return !array.is_output && !array.is_on_device();
  });
  HostMemory on_host{nullptr, std::free};
  detail::DeviceBuffer on_device;
  if (has_host_inputs || (has_host_arrays && plan.temporary_bytes > options.working_bytes / 4)) {
    on_host = place_on_host(plan);
  } else if (plan.temporary_bytes > 0) {
    on_device = cuda::working_memory(plan.temporary_bytes, options);
    plan.place_temporaries(on_device.data(), Place::Device);
    if (has_host_arrays) options.working_bytes -= plan.temporary_bytes;
  }

  host::Progress progress{options, plan.rows()};
  if (has_host_arrays) progress.report();
  CallInfo info{Device::Gpu, cuda::interpreting_strategy(options.dispatch)};
  const Pass* main_pass = plan.main_pass();
  for (const Pass& pass : plan.passes) {
    const bool is_staged = pass.touches_host();
    const Dispatch ran = is_staged
                             ? cuda::run_staged(*pass.executable, pass.arguments, options, progress)
                             : cuda::run(*pass.executable, pass.arguments, options);
    if (!is_staged) progress.add(pass.rows());
    if (&pass == main_pass) info.dispatch = ran;
  }
  return info;
}

}  // namespace

CallInfo execute(Plan plan, const CallOptions& options) {
  const std::optional<int> gpu = choose_gpu(plan, options);
  if (!gpu) return run_on_cpu(plan, options);
  const cuda::DeviceScope scope{*gpu};
  return run_on_gpu(plan, options);
}

WarmInfo warm_up(const Plan& plan, const CallOptions& options) {
  const std::optional<int> gpu = choose_gpu(plan, options);
  if (!gpu) return {};
  const cuda::DeviceScope scope{*gpu};
  WarmInfo info{Device::Gpu, cuda::interpreting_strategy(options.dispatch)};
  const Pass* main_pass = plan.main_pass();
  for (const Pass& pass : plan.passes) {
    const WarmInfo warmed = cuda::warm_up(*pass.executable, options.dispatch);
    if (&pass == main_pass) info = warmed;
  }
  return info;
}

}  // namespace cuexpr::runtime
