// What a least-squares fit sums over the rows, as further terms of the model.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "syntax/expression.hpp"

namespace cuexpr::fitting {

constexpr std::size_t sum_count(std::size_t parameters) {
  return 1 + parameters + parameters * (parameters + 1) / 2;
}

void check_parameter_count(std::size_t count);

/// With r = target - result, and J the result's derivatives, adds w*r*r, then w*J_i*r for each i,
/// then w*J_i*J_j for i <= j. All have one shape. A row of weight 0 gives zeros, whatever it holds.
/// Throws if there are too many parameters, or a derivative is not known.
std::vector<syntax::TermId> add_normal_equations(syntax::Expression& expression,
                                                 std::string_view text, syntax::TermId target,
                                                 std::optional<syntax::TermId> weight,
                                                 std::span<const syntax::TermId> parameters);

}  // namespace cuexpr::fitting
