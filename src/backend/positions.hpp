// The check that a call makes first if it looks up in a table of integers, at positions that are
// not known to be in range.
#pragma once

#include <cuexpr/formula.hpp>

#include "plan/formula_state.hpp"

namespace cuexpr::backend {

/// Throws if a position outside such a table would affect an output. It waits for the device.
void check_positions(const detail::FormulaState& formula, const Inputs& inputs,
                     const Outputs& outputs, CallOptions options);

}  // namespace cuexpr::backend
