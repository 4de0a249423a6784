// The formulas in the rows of functions.hpp, parsed: the slopes, and the shorthands' meanings.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "syntax/expression.hpp"

namespace cuexpr::syntax {

struct Definition {
  /// What `parameter_of` gives for `f`, the function's own value.
  static constexpr int own_value = 3;

  Expression expression;
  /// For each of the expression's names, the place of the parameter that it stands for.
  std::vector<int> parameters{};
  /// The term of the slope by each parameter, or nothing where the function changes only in steps.
  std::array<std::optional<TermId>, 3> slopes{};

  [[nodiscard]] int parameter_of(const Term& name) const { return parameters[name.operands[0]]; }
};

/// Each is parsed when it is first asked for. The operation's row must have such a formula.
const Definition& slope_of(detail::Op op);
const Definition& meaning_of(detail::Op op);

}  // namespace cuexpr::syntax
