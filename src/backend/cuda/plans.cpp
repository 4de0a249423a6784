#include "backend/cuda/plans.hpp"

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/dispatch.hpp"
#include "backend/cuda/staging/staging.hpp"
#include "backend/host/memory.hpp"
#include "support/exiting.hpp"

namespace cuexpr::cuda {
namespace {

bool is_all_on_device(const plan::Plan& plan) {
  return std::ranges::all_of(plan.arrays, &plan::GivenArray::is_on_device);
}

/// A plan on device arrays, as its launches. A run does nothing else, so a graph can capture it.
class PlanLaunches final : public backend::PreparedPlan {
 public:
  PlanLaunches(plan::Plan& plan, const CallOptions& options)
      : stream_(options.stream),
        dispatch_(options.dispatch),
        temporaries_(working_memory(plan.temporary_bytes, options)) {
    plan.place_temporaries(temporaries_.data(), Place::Device);
    for (const plan::Pass& pass : plan.passes) {
      passes_.push_back(prepare(executable_of(pass), pass.arguments, options));
    }
  }
  PlanLaunches(const PlanLaunches&) = delete;
  PlanLaunches& operator=(const PlanLaunches&) = delete;

  ~PlanLaunches() override {
    if (support::is_exiting()) return;
    try {
      const DeviceScope scope{gpu_};
      for (const Prepared& pass : passes_) retire(pass, stream_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // CUDA is broken for good, so no launch is still running.
    }
  }

  void run(Stream stream) const override {
    const DeviceScope scope{gpu_};
    for (const Prepared& pass : passes_) start(pass, stream);
  }
  [[nodiscard]] CallInfo info() const noexcept override { return {Device::Gpu, dispatch_}; }

 private:
  int gpu_ = current_device();
  Stream stream_;
  Dispatch dispatch_;
  detail::DeviceBuffer temporaries_;
  std::vector<Prepared> passes_;
};

/// A plan with host arrays, which every run stages afresh.
class StagedPlan final : public backend::PreparedPlan {
 public:
  StagedPlan(plan::Plan plan, CallOptions options)
      : plan_(std::move(plan)), options_(std::move(options)) {}

  void run(Stream stream) const override {
    const DeviceScope scope{gpu_};
    CallOptions options = options_;
    options.stream = stream;
    backend::open_for(plan_, options)->run(plan_, options);
  }
  [[nodiscard]] CallInfo info() const noexcept override { return {Device::Gpu, options_.dispatch}; }

 private:
  int gpu_ = current_device();
  plan::Plan plan_;
  CallOptions options_;
};

}  // namespace

CallInfo run_plan(plan::Plan& plan, CallOptions options) {
  // Temporaries stay on the device if the inputs are there, unless they would crowd out the staging
  // of host outputs. A call with host inputs waits anyway, and may be of any size.
  const bool has_host_arrays = !is_all_on_device(plan);
  const bool has_host_inputs = std::ranges::any_of(plan.arrays, [](const plan::GivenArray& array) {
    return !array.is_output && !array.is_on_device();
  });
  std::shared_ptr<void> on_host;
  detail::DeviceBuffer on_device;
  if (has_host_inputs || (has_host_arrays && plan.temporary_bytes > options.working_bytes / 4)) {
    on_host = host::place_temporaries(plan);
  } else if (plan.temporary_bytes > 0) {
    on_device = working_memory(plan.temporary_bytes, options);
    plan.place_temporaries(on_device.data(), Place::Device);
    if (has_host_arrays) options.working_bytes -= plan.temporary_bytes;
  }

  host::Progress progress{options, plan.rows()};
  if (has_host_arrays) progress.report();
  CallInfo info{Device::Gpu, interpreting_strategy(options.dispatch)};
  const plan::Pass* main_pass = plan.main_pass();
  for (const plan::Pass& pass : plan.passes) {
    const bool is_staged = pass.touches_host();
    const Executable& executable = executable_of(pass);
    const Dispatch ran = is_staged ? run_staged(executable, pass.arguments, options, progress)
                                   : run(executable, pass.arguments, options);
    if (!is_staged) progress.add(pass.rows());
    if (&pass == main_pass) info.dispatch = ran;
  }
  return info;
}

WarmInfo warm_up_plan(const plan::Plan& plan, Dispatch dispatch) {
  WarmInfo info{Device::Gpu, interpreting_strategy(dispatch)};
  const plan::Pass* main_pass = plan.main_pass();
  for (const plan::Pass& pass : plan.passes) {
    const WarmInfo warmed = warm_up(executable_of(pass), dispatch);
    if (&pass == main_pass) info = warmed;
  }
  return info;
}

std::unique_ptr<backend::PreparedPlan> prepare_plan(plan::Plan plan, CallOptions options) {
  if (options.dispatch == Dispatch::Auto) {
    const plan::Pass* main_pass = plan.main_pass();
    const bool is_ready = main_pass != nullptr && is_compiled(executable_of(*main_pass));
    options.dispatch = is_ready ? Dispatch::Jit : Dispatch::Switch;
  }
  warm_up_plan(plan, options.dispatch);
  if (is_all_on_device(plan)) return std::make_unique<PlanLaunches>(plan, options);
  return std::make_unique<StagedPlan>(std::move(plan), std::move(options));
}

}  // namespace cuexpr::cuda
