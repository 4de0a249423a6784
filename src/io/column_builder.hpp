#pragma once

#include "io/cell_value.hpp"
#include "io/spool.hpp"
#include "io/table.hpp"

#include <cmath>
#include <cstdint>
#include <string>

namespace cuexpr::io {

/// Collects a column's cells. Its type is settled at the end, by all of them.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(SpoolSpace& space)
      : values_(space), missing_rows_(space), negative_zeros_(space) {}

  /// False if the cell is no value, or is a bool among numbers or a number among bools.
  [[nodiscard]] bool add(const CellValue& cell);
  TableColumn finish(std::string name);

  /// The row that made the column float64, or -1.
  [[nodiscard]] std::int64_t first_real() const { return first_real_; }
  /// The first row whose whole number float64 would round, or -1.
  [[nodiscard]] std::int64_t first_rounded() const { return first_rounded_; }

 private:
  /// Takes note of a whole number's sign, and returns whether one integer type still holds all.
  bool fits_integers(const CellValue& cell);

  Spool values_;  // integers before `first_real_`, and float64 from there on
  Spool missing_rows_;
  Spool negative_zeros_;  // the rows that hold "-0" as an integer
  std::int64_t rows_ = 0;
  std::int64_t first_real_ = -1;
  std::int64_t first_rounded_ = -1;
  bool has_bools_ = false;
  bool has_numbers_ = false;
  bool has_negatives_ = false;  // this and the next are of the integers only
  bool is_unsigned_ = false;
  bool has_oversized_ = false;
};

inline bool ColumnBuilder::fits_integers(const CellValue& cell) {
  if (cell.kind == CellValue::Kind::Unsigned) {
    is_unsigned_ = !has_negatives_;
    return is_unsigned_;
  }
  if (cell.kind != CellValue::Kind::Integer) return false;
  has_negatives_ |= cell.integer < 0;
  return !(has_negatives_ && is_unsigned_);
}

inline bool ColumnBuilder::add(const CellValue& cell) {
  using enum CellValue::Kind;
  if (cell.is_number()) {
    has_numbers_ = true;
    if (cell.kind == Oversized) has_oversized_ = true;
    if (cell.is_rounded && first_rounded_ < 0) first_rounded_ = rows_;
    if (first_real_ < 0 && !fits_integers(cell)) first_real_ = rows_;
  } else if (cell.kind == Bool) {
    has_bools_ = true;
  } else if (cell.kind == Empty) {
    missing_rows_.push_back(rows_);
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

}  // namespace cuexpr::io
