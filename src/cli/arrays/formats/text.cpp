#include "cli/arrays/formats/text.hpp"

#include "cli/files/host_array.hpp"

#include <cuexpr/error.hpp>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <type_traits>

namespace cuexpr::io {
namespace {

/// The sign of a NaN means nothing, and differs between processors.
template <class T>
T without_sign_of_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value) ? std::abs(value) : value;
  return value;
}

template <class T>
void append_value(fmt::memory_buffer& text, const ArrayView& column, std::int64_t row) {
  const T value = static_cast<const T*>(column.data())[column.shape().empty() ? 0 : row];
  if constexpr (is_complex(dtype_of<T>)) {
    fmt::format_to(fmt::appender(text), "{}{:+}j", without_sign_of_nan(value.real()),
                   without_sign_of_nan(value.imag()));
  } else {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), without_sign_of_nan(value));
  }
}

void append_cell(fmt::memory_buffer& text, const ArrayView& column, std::int64_t row) {
  if (is_missing(column, row)) return;
  switch (column.dtype()) {
    case DType::Bool: return append_value<bool>(text, column, row);
    case DType::Int8: return append_value<std::int8_t>(text, column, row);
    case DType::Int16: return append_value<std::int16_t>(text, column, row);
    case DType::Int32: return append_value<std::int32_t>(text, column, row);
    case DType::Int64: return append_value<std::int64_t>(text, column, row);
    case DType::UInt8: return append_value<std::uint8_t>(text, column, row);
    case DType::UInt16: return append_value<std::uint16_t>(text, column, row);
    case DType::UInt32: return append_value<std::uint32_t>(text, column, row);
    case DType::UInt64: return append_value<std::uint64_t>(text, column, row);
    case DType::Float32: return append_value<float>(text, column, row);
    case DType::Float64: return append_value<double>(text, column, row);
    case DType::Complex64: return append_value<std::complex<float>>(text, column, row);
    case DType::Complex128: return append_value<std::complex<double>>(text, column, row);
    default:  // no result of a formula is a 16-bit float
      throw Error(ErrorKind::Type,
                  fmt::format("{} values cannot be written as text", name_of(column.dtype())));
  }
}

// The column that decides how many rows there are.
const Output& leading_column(const Outputs& columns) {
  const Output* leader = &columns.front();
  for (const Output& column : columns) {
    const Shape& shape = column.array.shape();
    if (leader->array.shape().empty()) leader = &column;
    if (!shape.empty() && shape != leader->array.shape()) {
      throw Error(ErrorKind::Shape,
                  fmt::format("'{}' {} and '{}' {} differ in shape, so they cannot share a table",
                              heading(*leader), shape_text(leader->array.shape()), heading(column),
                              shape_text(shape)));
    }
  }
  return *leader;
}

}  // namespace

Shape table_shape(const Outputs& columns) { return leading_column(columns).array.shape(); }

std::int64_t row_count(const Outputs& columns) { return leading_column(columns).array.size(); }

std::string cell_text(const ArrayView& column, std::int64_t row) {
  fmt::memory_buffer text;
  append_cell(text, column, row);
  return fmt::to_string(text);
}

void append_cell_text(std::string& text, const ArrayView& column, std::int64_t row) {
  fmt::memory_buffer cell;
  append_cell(cell, column, row);
  text.append(cell.data(), cell.size());
}

std::string quoted_if_needed(std::string_view cell, char delimiter) {
  const std::string special{delimiter, '"', '\r', '\n'};
  if (cell.find_first_of(special) == std::string_view::npos) return std::string{cell};
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string heading_cell(const std::string& name, char delimiter) {
  const bool starts_formula = name.find_first_of("=+-@\t\r") == name.find_first_not_of(' ');
  return quoted_if_needed(starts_formula ? "'" + name : name, delimiter);
}

std::string heading(const Output& column) { return column.name.empty() ? "result" : column.name; }

void write_headings(OutputFile& file, const Outputs& columns, char delimiter) {
  std::string line;
  for (const Output& column : columns) {
    line += heading_cell(heading(column), delimiter);
    line += &column == &columns.back() ? '\n' : delimiter;
  }
  file.write(line);
}

void write_rows(OutputFile& file, const Outputs& columns, char delimiter) {
  constexpr std::size_t block_bytes = 1 << 16;
  const std::int64_t rows = row_count(columns);
  fmt::memory_buffer text;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Output& column : columns) {
      append_cell(text, column.array, row);
      // Readers pass over an empty line.
      if (columns.size() == 1 && is_missing(column.array, row))
        text.append(std::string_view{"\"\""});
      text.push_back(&column == &columns.back() ? '\n' : delimiter);
    }
    if (text.size() >= block_bytes || row == rows - 1) {
      file.write({text.data(), text.size()});
      text.clear();
    }
  }
}

}  // namespace cuexpr::io
