#include "cli/tables/whole_results.hpp"

#include <algorithm>
#include <ranges>

namespace cuexpr::cli {
namespace {

bool is_held(const TableResult& result, std::int64_t row, DType dtype) {
  if (result.values.view.shape().empty()) row = 0;
  const std::int64_t bits = io::writable_data<std::int64_t>(*result.low_bits)[row];
  const double whole = dtype == DType::Int64
                           ? static_cast<double>(bits)
                           : static_cast<double>(static_cast<std::uint64_t>(bits));
  return whole == io::writable_data<double>(result.values)[row];
}

ArrayView bits_as(const TableResult& result, DType dtype) {
  return {io::writable_data<void>(*result.low_bits), dtype, result.values.view.shape(),
          Place::Host};
}

}  // namespace

void keep_whole_if_possible(TableResult& result) {
  if (!result.low_bits) return;
  const DType own = result.low_bits->view.dtype();
  for (const DType dtype : {own, own == DType::Int64 ? DType::UInt64 : DType::Int64}) {
    const auto is_kept = [&](std::int64_t row) {
      return is_held(result, row, dtype) || result.is_missing(row);
    };
    if (!std::ranges::all_of(std::views::iota(std::int64_t{0}, result.values.view.size()), is_kept))
      continue;
    result.values = {bits_as(result, dtype), result.low_bits->owner};
    result.low_bits.reset();
    return;
  }
}

ArrayView column_for_row(const TableResult& result, std::int64_t row) {
  for (const DType dtype : {DType::Int64, DType::UInt64}) {
    if (is_held(result, row, dtype)) return bits_as(result, dtype);
  }
  return result.values.view;
}

}  // namespace cuexpr::cli
