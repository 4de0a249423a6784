#include "backend/cuda/plans.hpp"

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/dispatch.hpp"
#include "backend/cuda/fusion.hpp"
#include "backend/cuda/jit/kernel.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/staging/staging.hpp"
#include "backend/host/memory.hpp"
#include "support/exiting.hpp"

namespace cuexpr::cuda {
namespace {

/// A plan on device arrays, as its launches. A run does nothing else, so a graph can capture it.
class PlanLaunches final : public backend::PreparedPlan {
 public:
  PlanLaunches(plan::Plan& plan, const CallOptions& options)
      : stream_(options.stream), dispatch_(options.dispatch) {
    const std::vector<Step> steps = steps_of(plan, options.dispatch);
    temporaries_ = working_memory(temporary_bytes(plan, steps), options);
    plan.place_temporaries(temporaries_.data(), Place::Device);
    for (const Step& step : steps) passes_.push_back(prepare(step, options));
  }
  PlanLaunches(const PlanLaunches&) = delete;
  PlanLaunches& operator=(const PlanLaunches&) = delete;

  ~PlanLaunches() override {
    if (!has_resources() || support::is_exiting()) return;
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
  [[nodiscard]] bool has_resources() const noexcept override {
    return temporaries_.data() != nullptr || std::ranges::any_of(passes_, [](const Prepared& pass) {
             return pass.compiled || !pass.memory.empty();
           });
  }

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
  const bool has_host_arrays = !plan.is_all_on_device();
  const std::vector<Step> steps = steps_of(plan, options.dispatch);
  std::shared_ptr<void> on_host;
  detail::DeviceBuffer on_device;
  if (plan.has_host_inputs() ||
      (has_host_arrays && plan.temporary_bytes > options.working_bytes / 4)) {
    on_host = host::place_temporaries(plan);
  } else if (temporary_bytes(plan, steps) > 0) {
    on_device = working_memory(plan.temporary_bytes, options);
    plan.place_temporaries(on_device.data(), Place::Device);
    if (has_host_arrays) options.working_bytes -= plan.temporary_bytes;
  }

  host::Progress progress{options, plan.rows()};
  if (has_host_arrays) progress.report();
  CallInfo info{Device::Gpu, interpreting_strategy(options.dispatch)};
  const plan::Pass* main_pass = plan.main_pass();
  for (const Step& step : steps) {
    const plan::Pass& first = step.passes.front();
    Dispatch ran{};
    if (first.touches_host()) {
      ran = run_staged(executable_of(first), first.arguments, options, progress);
    } else {
      ran = run(prepare(step, options), options.stream);
      for (const plan::Pass& pass : step.passes) progress.add(pass.rows());
    }
    if (step.has(main_pass)) info.dispatch = ran;
  }
  return info;
}

WarmInfo warm_up_plan(const plan::Plan& plan, Dispatch dispatch) {
  WarmInfo info{Device::Gpu, interpreting_strategy(dispatch)};
  const plan::Pass* main_pass = plan.main_pass();
  const bool compiles =
      dispatch == Dispatch::Auto && !plan.line_groups.empty() && jit::may_compile_unasked();
  for (const Step& step : steps_of(plan, compiles ? Dispatch::Jit : dispatch)) {
    const WarmInfo warmed =
        step.group != nullptr ? WarmInfo{Device::Gpu, Dispatch::Jit, step.ready.kernel->registers()}
                              : warm_up(executable_of(step.pass()), dispatch);
    if (step.has(main_pass)) info = warmed;
  }
  return info;
}

std::unique_ptr<backend::PreparedPlan> prepare_plan(plan::Plan plan, CallOptions options) {
  if (options.dispatch == Dispatch::Auto) {
    const plan::Pass* main_pass = plan.main_pass();
    const bool can_compile = std::ranges::none_of(plan.passes, [](const plan::Pass& pass) {
      return pass.program().user_function != nullptr;
    });
    const bool is_ready =
        can_compile && std::ranges::any_of(steps_of(plan, Dispatch::Auto), [&](const Step& step) {
          return step.has(main_pass) &&
                 (step.group != nullptr || is_compiled(executable_of(*main_pass)));
        });
    options.dispatch = is_ready ? Dispatch::Jit : Dispatch::Switch;
  }
  warm_up_plan(plan, options.dispatch);
  if (plan.is_all_on_device()) return std::make_unique<PlanLaunches>(plan, options);
  return std::make_unique<StagedPlan>(std::move(plan), std::move(options));
}

}  // namespace cuexpr::cuda
