#include <cuexpr/bound_call.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/cuda/device/runtime.hpp"
#include "runtime/bound_state.hpp"
#include "backend/choice.hpp"
#include "runtime/execution.hpp"
#include "plan/planning.hpp"

namespace cuexpr {
namespace detail {

BoundState::BoundState(std::shared_ptr<const FormulaState> formula, Inputs inputs, Outputs outputs,
                       const CallOptions& options)
    : formula_(std::move(formula)),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      options_(options),
      plan_(plan::plan_call(*formula_, inputs_, outputs_)),
      gpu_(backend::choose_gpu(plan_, options_)) {
  if (!gpu_) {
    options_.device = Device::Cpu;
    return;
  }
  options_.device = Device::Gpu;
  const cuda::DeviceScope scope{*gpu_};
  if (options_.dispatch == Dispatch::Auto) {
    const plan::Pass* main_pass = plan_.main_pass();
    const bool is_compiled = main_pass != nullptr && cuda::is_compiled(*main_pass->executable);
    options_.dispatch = is_compiled ? Dispatch::Jit : Dispatch::Switch;
  }
  for (const plan::Pass& pass : plan_.passes) cuda::warm_up(*pass.executable, options_.dispatch);
  is_on_device_ = std::ranges::all_of(plan_.arrays, &plan::GivenArray::is_on_device);
  if (!is_on_device_) return;
  temporaries_ = cuda::working_memory(plan_.temporary_bytes, options_);
  plan_.place_temporaries(temporaries_.data(), Place::Device);
  for (const plan::Pass& pass : plan_.passes) {
    prepared_.push_back(cuda::prepare(*pass.executable, pass.arguments, options_));
  }
}

BoundState::~BoundState() {
  if (cuda::is_exiting()) return;
  try {
    for (const cuda::Prepared& prepared : prepared_) {
      const cuda::DeviceScope scope{*gpu_};
      cuda::retire(prepared, options_.stream);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // CUDA is broken for good, so no launch is still running.
  }
}

void BoundState::run(Stream stream) const {
  std::optional<cuda::DeviceScope> scope;
  if (gpu_) scope.emplace(*gpu_);
  if (is_on_device_) {
    for (const cuda::Prepared& prepared : prepared_) cuda::start(prepared, stream);
    return;
  }
  CallOptions options = options_;
  options.stream = stream;
  backend::execute(plan_, options);
}

}  // namespace detail

BoundCall::BoundCall(std::unique_ptr<const detail::BoundState> state) : state_(std::move(state)) {}
BoundCall::BoundCall(BoundCall&&) noexcept = default;
BoundCall& BoundCall::operator=(BoundCall&&) noexcept = default;
BoundCall::~BoundCall() = default;

void BoundCall::operator()() const { state_->run(state_->options().stream); }
void BoundCall::operator()(Stream stream) const { state_->run(stream); }

CallInfo BoundCall::info() const noexcept {
  return {state_->options().device, state_->options().dispatch};
}

}  // namespace cuexpr
