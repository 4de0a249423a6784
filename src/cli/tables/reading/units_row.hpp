// Telling a row of units under the header from a first row of data.
#pragma once

#include "cli/tables/reading/table_layout.hpp"

#include <string>

namespace cuexpr::io {

/// Moves the first row from the layout's body to its `units`, if the user says that it holds units
/// or it can be nothing else. A row with a stray word for a number stays, and is refused later.
void find_units(TableLayout& layout, const std::string& path, const TableSettings& settings,
                const std::vector<std::string>& wanted);

}  // namespace cuexpr::io
