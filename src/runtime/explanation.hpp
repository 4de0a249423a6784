#pragma once

#include <span>
#include <string>

#include "runtime/bound_inputs.hpp"

namespace cuexpr::runtime {

/// The program of each pass, as it is for contiguous arrays of one shape.
std::string explain(const detail::FormulaState& formula, const BoundInputs& inputs,
                    std::span<const compiler::OutputType> outputs,
                    std::span<const std::string> output_names);

}  // namespace cuexpr::runtime
