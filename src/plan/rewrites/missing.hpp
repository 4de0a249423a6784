// Lowers missing values: each term that may be missing gets a second, a bool that says where it is.
// Later stages then see an ordinary formula, whose masks are further inputs and outputs.
#pragma once

#include <span>
#include <vector>

#include "syntax/expression.hpp"

namespace cuexpr::plan {

/// Where a call's missing values can come from.
struct MaskedNames {
  std::vector<bool> has_mask;         ///< For each free name.
  bool has_missing_constant = false;  ///< Whether `missing` is in use, and no input overrides it.

  bool operator==(const MaskedNames&) const = default;
};

/// Gives the expression a name for each mask, and makes its result and assignments Masked terms.
/// Each of `others` is set to the term that now has its value.
syntax::Expression add_missing_flags(const syntax::Expression& expression, const MaskedNames& names,
                                     std::span<syntax::TermId> others = {});

}  // namespace cuexpr::plan
