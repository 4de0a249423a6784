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

/// What follows those where rows may be missing, since each formula then has rows of its own.
struct RowTotals {
  double rows;  ///< Those whose weight is not zero.
  double weight;
  double target_squares;
  double missing_rows;
};

void check_parameter_count(std::size_t count);

/// Adds a weight that is 0 where the result, the target or the given weight is missing.
syntax::TermId add_weight_of_present(syntax::Expression& expression, syntax::TermId target,
                                     std::optional<syntax::TermId> weight);

/// With r = target - result, and J the result's derivatives, adds w*r*r, then w*J_i*r for each i,
/// then w*J_i*J_j for i <= j. All have one shape. A row of weight 0 gives zeros, whatever it holds.
/// If `may_miss`, so does a row with a missing value, and the terms of the RowTotals follow.
/// Throws if there are too many parameters, or a derivative is not known.
std::vector<syntax::TermId> add_normal_equations(syntax::Expression& expression,
                                                 std::string_view text, syntax::TermId target,
                                                 std::optional<syntax::TermId> weight,
                                                 std::span<const syntax::TermId> parameters,
                                                 bool may_miss);

}  // namespace cuexpr::fitting
