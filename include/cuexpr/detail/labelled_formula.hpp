// A formula for arrays whose axes have names, for front ends that have such arrays.
#pragma once

#include <cuexpr/formula.hpp>

#include <map>
#include <string>
#include <vector>

namespace cuexpr::detail {

using Dimensions = std::vector<std::string>;

struct Labels {
  Dimensions order;  ///< Every input's dimensions are among these.
  std::map<std::string, Dimensions> of_inputs;
  Dimensions reordered;  ///< Those whose labels were not in one order in all the inputs.
};

struct LabelledFormula {
  /// Throws if one of the outputs reduces along a dimension that its operand lacks, or by number.
  LabelledFormula(const Formula& unlabelled, const Labels& labels,
                  const std::vector<std::string>& outputs);

  std::vector<Dimensions> of_outputs;
  /// It takes each array with an axis for every dimension in the order, of length 1 for those that
  /// it lacks. So are its results, unless they have no axes at all.
  Formula formula;
};

}  // namespace cuexpr::detail
