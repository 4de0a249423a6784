#include "cli/tables/reading/column_builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <span>

namespace cuexpr::io {
namespace {

std::span<std::int64_t> words_of(const HostArray& array) {
  return {writable_data<std::int64_t>(array), static_cast<std::size_t>(array.view.size())};
}

}  // namespace

bool ColumnBuilder::fits_integers(const CellValue& cell) {
  if (cell.kind == CellValue::Kind::Unsigned) {
    is_unsigned_ = !has_negatives_;
    return is_unsigned_;
  }
  if (cell.kind != CellValue::Kind::Integer) return false;
  has_negatives_ |= cell.integer < 0;
  return !(has_negatives_ && is_unsigned_);
}

[[gnu::noinline]] bool ColumnBuilder::add_any(const CellValue& cell) {
  using enum CellValue::Kind;
  if (cell.is_number()) {
    has_numbers_ = true;
    if (cell.kind == Oversized) has_oversized_ = true;
    if (cell.kind == Complex) {
      complex_rows_.push_back(rows_);
      imaginary_parts_.push_back(cell.integer);
    }
    if (cell.is_rounded && first_rounded_ < 0) first_rounded_ = rows_;
    if (first_real_ < 0 && !fits_integers(cell)) first_real_ = rows_;
  } else if (cell.kind == Bool) {
    has_bools_ = true;
  } else if (cell.kind == Empty) {
    missing_rows_.push_back(rows_);
    if (cell.is_marker) ++markers_;
  } else {
    return false;
  }
  if (first_real_ >= 0) {
    values_.push_back(cell.real);
  } else {
    values_.push_back(cell.integer);
    if (cell.integer == 0 && std::signbit(cell.real)) negative_zeros_.push_back(rows_);
  }
  ++rows_;
  return !(has_bools_ && has_numbers_);
}

HostArray ColumnBuilder::with_imaginary_parts(HostArray reals) {
  const HostArray rows = complex_rows_.finish(DType::Int64);
  if (rows.view.size() == 0) return reals;
  HostArray values = scratch_array(DType::Complex128, {rows_});
  auto* const numbers = writable_data<std::complex<double>>(values);
  std::copy_n(writable_data<double>(reals), rows_, numbers);
  const HostArray parts = imaginary_parts_.finish(DType::Float64);
  const double* part = writable_data<double>(parts);
  for (const std::int64_t row : words_of(rows)) numbers[row].imag(*part++);
  return values;
}

TableColumn ColumnBuilder::finish(std::string name) {
  const DType integers = is_unsigned_ ? DType::UInt64 : DType::Int64;
  HostArray values = values_.finish(first_real_ >= 0 ? DType::Float64 : integers);
  const std::span<std::int64_t> words = words_of(values);
  if (first_real_ >= 0) {
    for (std::int64_t& word : words.first(static_cast<std::size_t>(first_real_))) {
      word = std::bit_cast<std::int64_t>(is_unsigned_
                                             ? static_cast<double>(static_cast<std::uint64_t>(word))
                                             : static_cast<double>(word));
    }
    const HostArray zeros = negative_zeros_.finish(DType::Int64);
    for (const std::int64_t row : words_of(zeros)) words[row] = std::bit_cast<std::int64_t>(-0.0);
    values = with_imaginary_parts(std::move(values));
  } else if (has_bools_) {
    HostArray bools = scratch_array(DType::Bool, {rows_});
    std::ranges::copy(words, writable_data<bool>(bools));
    values = std::move(bools);
  }

  TableColumn column{std::move(name), std::move(values), std::nullopt, has_oversized_, markers_};
  const HostArray missing_rows = missing_rows_.finish(DType::Int64);
  if (missing_rows.view.size() > 0) {
    bool* missing =
        writable_data<bool>(column.missing.emplace(scratch_array(DType::Bool, {rows_})));
    std::fill_n(missing, rows_, false);
    for (const std::int64_t row : words_of(missing_rows)) missing[row] = true;
  }
  return column;
}

}  // namespace cuexpr::io
