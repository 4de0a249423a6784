// BackwardFormula, which gives front ends the gradients of a formula as a further one.
#include <cuexpr/detail/backward_formula.hpp>

#include <memory>
#include <utility>

#include "plan/binding/bound_inputs.hpp"
#include "plan/lowered_call.hpp"
#include "plan/rewrites/gradients.hpp"

namespace cuexpr::detail {

BackwardFormula::BackwardFormula(const Formula& forward, const Inputs& inputs,
                                 const std::vector<std::string>& outputs,
                                 const std::vector<std::string>& wanted)
    : formula(forward) {
  const FormulaState& state = *forward.state_;
  const plan::LoweredCall call{state, inputs, outputs, plan::LoweredCall::Until::Tables};
  const std::vector<compiler::OutputType> terms = state.find_outputs(outputs);
  const plan::BoundInputs bound{state, call.inputs(), terms};
  plan::Gradients made =
      plan::add_gradients(state.source(), bound.shapes_for(terms), call.inputs(), terms, wanted);
  formula = Formula{
      std::make_shared<FormulaState>(state.text(), state.options(), std::move(made.expression))};
  weights = std::move(made.weights);
  views = std::move(made.views);
}

}  // namespace cuexpr::detail
