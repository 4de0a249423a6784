// Results as text: a line for each element, in C order, and a column for each result.
#pragma once

#include "cli/files/output_file.hpp"

#include <cuexpr/array_view.hpp>
#include <cuexpr/formula.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace cuexpr::io {

/// The shape that the columns share. A column without axes is repeated on every row.
/// Throws Error if they share none.
Shape table_shape(const Outputs& columns);

/// The number of rows that the columns fill.
std::int64_t row_count(const Outputs& columns);

/// Any mask has the column's shape, and is contiguous.
inline bool is_missing(const ArrayView& column, std::int64_t row) {
  const ArrayView* mask = column.mask();
  return mask != nullptr && static_cast<const bool*>(mask->data())[mask->shape().empty() ? 0 : row];
}

/// A column's value in a row, in the shortest form that reads back exactly in the column's type. It
/// is empty for a missing one.
std::string cell_text(const ArrayView& column, std::int64_t row);
void append_cell_text(std::string& text, const ArrayView& column, std::int64_t row);

/// A cell as CSV writes it.
std::string quoted_if_needed(std::string_view cell, char delimiter);

/// A heading as a cell, behind an apostrophe if a spreadsheet would take it for a formula.
std::string heading_cell(const std::string& name, char delimiter);

/// A column's name, or "result" if it has none.
std::string heading(const Output& column);

/// Writes a line of headings, quoted where CSV needs it.
void write_headings(OutputFile& file, const Outputs& columns, char delimiter);

/// Writes every row of contiguous host arrays.
void write_rows(OutputFile& file, const Outputs& columns, char delimiter);

}  // namespace cuexpr::io
