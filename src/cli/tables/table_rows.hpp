// Choosing among the rows of a table's columns.
#pragma once

#include "cli/files/host_array.hpp"
#include "cli/tables/table_inputs.hpp"

#include <cstdint>
#include <vector>

namespace cuexpr::cli {

/// A writable bool for each row, all with one value.
io::HostArray row_flags(std::int64_t rows, bool value);

/// Leaves out the rows whose flag is false, from the columns, the totals and `kept`.
void keep_rows(TableInputs& inputs, const bool* flags);

void drop_totals(TableInputs& inputs);
/// As `drop_totals`, but on a copy that has columns of its own.
TableInputs without_totals(const TableInputs& inputs);
/// An array over the rows of `without_totals`, with a zero put in for each total.
io::HostArray spread_round_totals(const ArrayView& values, const TableInputs& inputs);

}  // namespace cuexpr::cli
