// Gives the arrays that a formula looks up in to the names that stand for them as tables.
#pragma once

#include <cuexpr/formula.hpp>

#include <string_view>

namespace cuexpr::plan {

/// Adds the inputs `table` and `lengths` for the input `owner`, as far as they are not given and it
/// is. Throws for a table that is empty or too large, or that `must_rise` and, on the host,
/// doesn't.
void add_table(Inputs& inputs, std::string_view owner, std::string_view table,
               std::string_view lengths, bool must_rise);

}  // namespace cuexpr::plan
