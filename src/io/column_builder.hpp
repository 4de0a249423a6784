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

 private:
  Spool values_;  // int64 before `first_real_`, and float64 from there on
  Spool missing_rows_;
  Spool negative_zeros_;  // the rows that hold "-0" as an int64
  std::int64_t rows_ = 0;
  std::int64_t first_real_ = -1;
  bool has_bools_ = false;
  bool has_numbers_ = false;
  bool is_rounded_ = false;
};

inline bool ColumnBuilder::add(const CellValue& cell) {
  using enum CellValue::Kind;
  if (cell.is_number()) {
    has_numbers_ = true;
    if (cell.kind == LongInteger) is_rounded_ = true;
    if (cell.kind != Integer && first_real_ < 0) first_real_ = rows_;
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
