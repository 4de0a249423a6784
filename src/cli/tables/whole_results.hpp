// A table's integer result is exact while it fits 64 bits, and float64 otherwise. The library gives
// both forms, and a row fits where they agree.
#pragma once

#include <cstdint>

#include "cli/tables/table_text.hpp"

namespace cuexpr::cli {

/// Makes the low bits the values, as int64 or uint64, if that holds every row that isn't missing.
void keep_whole_if_possible(TableResult& result);

/// For a result that still has low bits: its values, in the type that shows `row` best.
ArrayView column_for_row(const TableResult& result, std::int64_t row);

}  // namespace cuexpr::cli
