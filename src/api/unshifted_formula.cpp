// UnshiftedFormula, which gives front ends a formula with further inputs in place of its shifts.
#include <cuexpr/detail/unshifted_formula.hpp>

#include <algorithm>
#include <utility>

#include "plan/lowered_call.hpp"

namespace cuexpr::detail {

UnshiftedFormula::UnshiftedFormula(Formula shifting, const Inputs& inputs,
                                   const std::vector<std::string>& outputs)
    : formula(std::move(shifting)) {
  const std::shared_ptr<const FormulaState> whole = formula.state_;
  if (!whole->has_shifts()) return;
  const plan::LoweredCall call{*whole, inputs, outputs, plan::LoweredCall::Until::Unshifted};
  formula = Formula{call.shared()};
  for (const plan::MovedInput& input : call.moved()) {
    if (input.source) {
      rolled.push_back({input.name, whole->expression().names[*input.source].name, input.offsets});
      continue;
    }
    const auto& flags =
        std::get<ArrayView>(std::ranges::find(call.inputs(), input.name, &Input::name)->value);
    const Jump jump = jumps_of(flags).front();
    edges.push_back({input.name, flags.shape(), *static_cast<const bool*>(flags.data()),
                     jump.bytes != 0 ? jump.at : flags.shape().front()});
  }
}

}  // namespace cuexpr::detail
