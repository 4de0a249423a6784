// Making sure that each heading stands over its own column.
//
// A blank at the end of every row may be a needless delimiter, or an empty column. If the header
// is also a cell short, as above R's row names, or a cell long, the two errors cancel in the count
// of cells, and every name would get its neighbour's values.
#pragma once

#include "cli/tables/reading/table_layout.hpp"

#include <optional>
#include <string>
#include <vector>

namespace cuexpr::io {

/// Moves the headings as `extra_cell` asks. Without it, throws Error, naming `path`, if the first
/// rows leave in doubt where the headings belong. `wanted` are the columns that will be read.
void align_header(TableLayout& layout, const std::string& path, std::optional<ExtraCell> extra_cell,
                  const std::vector<std::string>& wanted);

}  // namespace cuexpr::io
