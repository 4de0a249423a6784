// Finding the rows that sum up other rows, which a reduction would count twice.
#pragma once

#include "cli/tables/reading/table.hpp"

#include <vector>

namespace cuexpr::io {

/// The totals and subtotals of a table that has been read, and the rows of any footer below them,
/// in order. All columns are compared, and the `used` ones weigh most.
///
/// A long table is searched throughout only if its first or last rows show a sign of a total.
std::vector<TotalRow> find_total_rows(const Table& table, const TableColumns& used);

}  // namespace cuexpr::io
