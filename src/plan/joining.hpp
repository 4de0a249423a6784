// Makes one pass of a plan that is all one line group. Its reductions become Spread instructions,
// so an interpreter reads each line once and keeps it for all that follows.
#pragma once

#include <optional>

#include "plan/binding/bound_inputs.hpp"
#include "plan/formula_state.hpp"
#include "plan/plan.hpp"

namespace cuexpr::plan {

/// The formula's types must allow spreading. Nothing if the plan has another form, or if its own
/// passes are less work.
std::optional<Pass> join_passes(const Plan& plan, const detail::FormulaState& formula,
                                const BoundInputs& inputs);

}  // namespace cuexpr::plan
