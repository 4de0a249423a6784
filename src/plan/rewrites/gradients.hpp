// Reverse-mode derivatives, through broadcasts, reductions and shifts, as one further formula.
#pragma once

#include <cuexpr/detail/backward_formula.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plan/shapes.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::plan {

struct Gradients {
  syntax::Expression expression;
  std::vector<std::string> weights;  ///< The further input for each output.
  std::vector<detail::ViewedInput> views;
};

/// The expression assigns a gradient to each of the `wanted` names. It suits any inputs whose
/// lengths are 1, and are equal, wherever those of `inputs` are, and that are complex where those
/// are.
Gradients add_gradients(const compiler::Source& source, const TermShapes& shapes,
                        const Inputs& inputs, std::span<const compiler::OutputType> outputs,
                        std::span<const std::string> wanted);

}  // namespace cuexpr::plan
