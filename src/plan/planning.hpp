// Checks a call, and turns it into a plan. Nothing is written here.
#pragma once

#include <cuexpr/formula.hpp>

#include "plan/formula_state.hpp"
#include "plan/plan.hpp"

namespace cuexpr::plan {

/// The plan points into `formula`, `inputs` and `outputs`.
Plan plan_call(const detail::FormulaState& formula, const Inputs& inputs, const Outputs& outputs);

/// Throws if there are none, or more than the limit.
void check_output_count(std::size_t count);

}  // namespace cuexpr::plan
