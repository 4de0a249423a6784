#include "cli/tables/table_rows.hpp"

#include "cli/files/scratch.hpp"

#include <algorithm>
#include <complex>

namespace cuexpr::cli {
namespace {

template <class T>
void keep_values(io::HostArray& array, const bool* flags) {
  T* values = io::writable_data<T>(array);
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < array.view.size(); ++row) {
    values[count] = values[row];
    count += flags[row] ? 1 : 0;
  }
  array.view = ArrayView{values, {count}, Place::Host};
}

void keep_cells(io::TableColumn& column, const bool* flags) {
  switch (column.values.view.dtype()) {
    case DType::Bool: keep_values<bool>(column.values, flags); break;
    case DType::Int64: keep_values<std::int64_t>(column.values, flags); break;
    case DType::UInt64: keep_values<std::uint64_t>(column.values, flags); break;
    case DType::Complex128: keep_values<std::complex<double>>(column.values, flags); break;
    default: keep_values<double>(column.values, flags);
  }
  if (!column.missing) return;
  keep_values<bool>(*column.missing, flags);
  const bool* missing = io::writable_data<bool>(*column.missing);
  const bool* end = missing + column.missing->view.size();
  if (std::find(missing, end, true) == end) column.missing.reset();
}

void keep_totals(std::vector<io::TotalRow>& totals, const bool* flags) {
  std::erase_if(totals, [flags](const io::TotalRow& total) { return !flags[total.index]; });
  std::int64_t counted = 0;
  std::int64_t dropped = 0;
  for (io::TotalRow& total : totals) {
    dropped += std::count(flags + counted, flags + total.index, false);
    counted = total.index;
    total.index -= dropped;
  }
}

io::HostArray copy_of(const io::HostArray& array) {
  io::HostArray copy = io::scratch_array(array.view.dtype(), array.view.shape());
  std::ranges::copy(io::bytes_in(array.view), io::writable_data<char>(copy));
  return copy;
}

}  // namespace

io::HostArray row_flags(std::int64_t rows, bool value) {
  io::HostArray flags = io::scratch_array(DType::Bool, {rows});
  std::fill_n(io::writable_data<bool>(flags), rows, value);
  return flags;
}

void keep_rows(TableInputs& inputs, const bool* flags) {
  for (io::TableColumn& column : inputs.columns) keep_cells(column, flags);
  keep_totals(inputs.totals, flags);
  if (!inputs.kept) inputs.kept = row_flags(inputs.rows, true);
  bool* kept = io::writable_data<bool>(*inputs.kept);
  const bool* flag = flags;
  for (std::int64_t row = 0; row < inputs.kept->view.size(); ++row)
    kept[row] = kept[row] && *flag++;
  inputs.rows = std::count(flags, flag, true);
}

void drop_totals(TableInputs& inputs) {
  if (inputs.totals.empty()) return;
  const io::HostArray flags = row_flags(inputs.rows, true);
  for (const io::TotalRow& total : inputs.totals) {
    io::writable_data<bool>(flags)[total.index] = false;
  }
  keep_rows(inputs, io::writable_data<bool>(flags));
}

TableInputs without_totals(const TableInputs& inputs) {
  TableInputs copy = inputs;
  if (inputs.totals.empty()) return copy;
  for (io::TableColumn& column : copy.columns) {
    column.values = copy_of(column.values);
    if (column.missing) column.missing = copy_of(*column.missing);
  }
  if (copy.kept) copy.kept = copy_of(*copy.kept);
  drop_totals(copy);
  return copy;
}

io::HostArray spread_round_totals(const ArrayView& values, const TableInputs& inputs) {
  io::HostArray spread = io::scratch_array(values.dtype(), {inputs.rows});
  const std::size_t size = size_of(values.dtype());
  std::string_view rest = io::bytes_in(values);
  char* place = io::writable_data<char>(spread);
  std::int64_t row = 0;
  for (const io::TotalRow& total : inputs.totals) {
    const std::size_t bytes = rest.copy(place, static_cast<std::size_t>(total.index - row) * size);
    rest.remove_prefix(bytes);
    place = std::fill_n(place + bytes, size, '\0');
    row = total.index + 1;
  }
  rest.copy(place, rest.size());
  return spread;
}

}  // namespace cuexpr::cli
