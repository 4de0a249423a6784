// The backward pass of a formula, for front ends with automatic differentiation.
#pragma once

#include <cuexpr/formula.hpp>

#include <string>
#include <vector>

namespace cuexpr::detail {

/// Another input, with further axes of length 1.
struct ViewedInput {
  std::string name;
  std::string source;
  std::vector<bool> is_new;  ///< For each of its axes.
};

/// An ordinary formula, so it has a backward pass of its own. It reads the same inputs, and assigns
/// to each wanted name its gradient, which may have further leading axes of length 1.
struct BackwardFormula {
  /// The outputs must use the wanted names. Of the `inputs` it matters only which are complex,
  /// which lengths are 1, and which are equal.
  BackwardFormula(const Formula& forward, const Inputs& inputs,
                  const std::vector<std::string>& outputs, const std::vector<std::string>& wanted);

  Formula formula;
  std::vector<std::string> weights;  ///< The input that is each output's gradient.
  std::vector<ViewedInput> views;    ///< Each comes after its source.
};

}  // namespace cuexpr::detail
