// Checks a call, and turns it into a plan. Nothing is written here.
#pragma once

#include <cuexpr/formula.hpp>

#include "plan/formula_state.hpp"
#include "plan/plan.hpp"

namespace cuexpr::plan {

/// The plan points into `formula`, `inputs` and `outputs`.
Plan plan_call(const detail::FormulaState& formula, const Inputs& inputs, const Outputs& outputs);

/// The formula `x`, by which one array is copied to another.
const detail::FormulaState& copying_formula();

}  // namespace cuexpr::plan
