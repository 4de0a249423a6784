// Finds where a look-up outside a table of integers, which has no NaN to give, affects a result.
#pragma once

#include <optional>

#include "syntax/expression.hpp"

namespace cuexpr::plan {

/// Adds a bool that is true where `value` depends on such a look-up, or on `only` that one. A
/// branch that is not taken doesn't count. Gives nothing if there is no look-up under `value`.
std::optional<syntax::TermId> add_outside_flag(syntax::Expression& expression, syntax::TermId value,
                                               std::optional<syntax::TermId> only = {});

/// Makes the result NaN where that flag is true, for losses and fits, which cannot stop for a row.
void make_nan_outside_tables(syntax::Expression& expression);

}  // namespace cuexpr::plan
