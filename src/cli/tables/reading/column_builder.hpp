// Turns the cells of a table's column into an array.
#pragma once

#include "cli/files/spool.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/table.hpp"

#include <cmath>
#include <cstdint>
#include <string>

namespace cuexpr::io {

/// Collects a column's cells. Its type is settled at the end, by all of them.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(SpoolSpace& space)
      : values_(space),
        missing_rows_(space),
        negative_zeros_(space),
        complex_rows_(space),
        imaginary_parts_(space) {}

  /// False if the cell is no value, or is a bool among numbers or a number among bools.
  [[nodiscard]] bool add(const CellValue& cell);
  TableColumn finish(std::string name);

  /// The row that made the column float64, or -1.
  [[nodiscard]] std::int64_t first_real() const { return first_real_; }
  /// The first row whose whole number float64 would round, or -1.
  [[nodiscard]] std::int64_t first_rounded() const { return first_rounded_; }

 private:
  bool add_any(const CellValue& cell);
  /// The real parts themselves, if no cell was complex.
  HostArray with_imaginary_parts(HostArray reals);
  /// Takes note of a whole number's sign, and returns whether one integer type still holds all.
  bool fits_integers(const CellValue& cell);

  Spool values_;  // integers before `first_real_`, and float64 from there on
  Spool missing_rows_;
  Spool negative_zeros_;  // the rows that hold "-0" as an integer
  Spool complex_rows_;
  Spool imaginary_parts_;  // of those rows
  std::int64_t rows_ = 0;
  std::int64_t markers_ = 0;
  std::int64_t first_real_ = -1;
  std::int64_t first_rounded_ = -1;
  bool has_bools_ = false;
  bool has_numbers_ = false;
  bool has_negatives_ = false;  // this and the next are of the integers only
  bool is_unsigned_ = false;
  bool has_oversized_ = false;
};

// Most cells tell nothing new about their column's type, and need only be stored.
inline bool ColumnBuilder::add(const CellValue& cell) {
  if (cell.is_rounded) return add_any(cell);
  if (first_real_ >= 0) {
    if (cell.kind != CellValue::Kind::Real && cell.kind != CellValue::Kind::Integer) {
      return add_any(cell);
    }
    values_.push_back(cell.real);
  } else {
    const bool has_new_sign = std::signbit(cell.real) && (!has_negatives_ || cell.integer == 0);
    if (cell.kind != CellValue::Kind::Integer || !has_numbers_ || has_new_sign)
      return add_any(cell);
    values_.push_back(cell.integer);
  }
  ++rows_;
  return true;
}

}  // namespace cuexpr::io
