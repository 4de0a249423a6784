// Finds where a look-up outside a table of integers, which has no NaN to give, affects a result.
#pragma once

#include <span>

#include "compiler/lowering.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::plan {

/// Makes the only result one bool: whether any of the outputs depends on such a look-up, among the
/// terms up to `last`. A branch that is not taken doesn't count.
void ask_if_outside(syntax::Expression& expression, std::span<const compiler::OutputType> outputs,
                    syntax::TermId last);

/// Makes the result NaN in the rows that depend on one, for losses and fits, which cannot stop for
/// a row.
void make_nan_outside_tables(syntax::Expression& expression);

}  // namespace cuexpr::plan
