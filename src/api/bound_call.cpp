// BoundCall, which keeps a call's arguments alive beside the plan that a back end has prepared.
#include <cuexpr/bound_call.hpp>
#include <cuexpr/formula.hpp>

#include <utility>

#include "backend/backend.hpp"
#include "backend/bitmaps.hpp"
#include "backend/positions.hpp"
#include "plan/planning.hpp"

namespace cuexpr {

class detail::BoundState {
 public:
  BoundState(std::shared_ptr<const FormulaState> formula, Inputs inputs, Outputs outputs,
             const CallOptions& options)
      : formula_(std::move(formula)),
        bitmaps_(options),
        inputs_(bitmaps_.of_inputs(std::move(inputs))),
        outputs_(bitmaps_.of_outputs(std::move(outputs))),
        stream_(options.stream) {
    bitmaps_.unpack(stream_);  // for a host array without axes, which is read now
    plan::Plan plan = plan::plan_call(*formula_, inputs_, outputs_);
    if (plan.has_doubtful_positions) checking_ = options;
    const std::unique_ptr<backend::Context> context = backend::open_for(plan, options);
    prepared_ = context->prepare(std::move(plan), options);
  }

  void run(Stream stream) const {
    bitmaps_.unpack(stream);
    if (std::optional<CallOptions> options = checking_) {
      options->stream = stream;
      backend::check_positions(*formula_, inputs_, outputs_, *options);
    }
    prepared_->run(stream);
    bitmaps_.pack(stream);
  }
  [[nodiscard]] CallInfo info() const noexcept { return prepared_->info(); }
  [[nodiscard]] bool has_resources() const noexcept {
    return bitmaps_.has_masks() || checking_ || prepared_->has_resources();
  }
  [[nodiscard]] Stream stream() const { return stream_; }

 private:
  // The plan points into the formula, the bitmaps' masks, the inputs and the outputs.
  std::shared_ptr<const FormulaState> formula_;
  backend::Bitmaps bitmaps_;
  Inputs inputs_;
  Outputs outputs_;
  Stream stream_;
  std::optional<CallOptions> checking_;  // if each run must check its positions
  std::unique_ptr<backend::PreparedPlan> prepared_;
};

BoundCall Formula::bind(const Inputs& inputs, const ArrayView& output,
                        const CallOptions& options) const {
  return bind(inputs, Outputs{{"", output}}, options);
}

BoundCall Formula::bind(const Inputs& inputs, const Outputs& outputs,
                        const CallOptions& options) const {
  return BoundCall{std::make_unique<const detail::BoundState>(state_, inputs, outputs, options)};
}

BoundCall::BoundCall(std::unique_ptr<const detail::BoundState> state) : state_(std::move(state)) {}
BoundCall::BoundCall(BoundCall&&) noexcept = default;
BoundCall& BoundCall::operator=(BoundCall&&) noexcept = default;
BoundCall::~BoundCall() = default;

void BoundCall::operator()() const { state_->run(state_->stream()); }
void BoundCall::operator()(Stream stream) const { state_->run(stream); }
CallInfo BoundCall::info() const noexcept { return state_->info(); }
bool BoundCall::has_resources() const noexcept { return state_->has_resources(); }

}  // namespace cuexpr
