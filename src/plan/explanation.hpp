// What `Formula::explain` gives.
#pragma once

#include <span>
#include <string>

#include "plan/binding/bound_inputs.hpp"

namespace cuexpr::plan {

/// The program of each pass, as it is for contiguous arrays of one shape.
std::string explain(const detail::FormulaState& formula, const BoundInputs& inputs,
                    std::span<const compiler::OutputType> outputs,
                    std::span<const std::string> output_names);

}  // namespace cuexpr::plan
