// Turns the names of dimensions, as in `mean(t, axis=time)`, into the numbers of axes.
#pragma once

#include <cuexpr/detail/labelled_formula.hpp>

#include <span>
#include <vector>

#include "compiler/lowering.hpp"

namespace cuexpr::plan {

/// The expression of a LabelledFormula. `of_outputs` gets the dimensions of each output.
syntax::Expression number_dimensions(const compiler::Source& source, const detail::Labels& labels,
                                     std::span<const compiler::OutputType> outputs,
                                     std::vector<detail::Dimensions>& of_outputs);

}  // namespace cuexpr::plan
