// What a table's cell means.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cuexpr::io {

struct CellValue {
  enum class Kind : std::uint8_t {
    Empty,
    Bool,
    Integer,
    Unsigned,   ///< From 2^63 to 2^64 - 1, with its bits in `integer`.
    Real,       ///< Also a whole number with a decimal mark, or between -2^64 and -2^63.
    Oversized,  ///< A whole number beyond 64 bits, which only `real` holds.
    Complex,    ///< With the bits of its imaginary part in `integer`.
    OutOfRange,
    Text,
  };

  Kind kind = Kind::Text;
  bool is_rounded = false;   ///< It is a whole number of up to 64 bits, and `real` differs from it.
  bool is_marker = false;    ///< It is Empty since it says so, as `NA` does.
  std::int64_t integer = 0;  ///< Also a bool's value.
  double real = 0;           ///< Also an integer's value, which keeps the sign of "-0".

  [[nodiscard]] bool is_number() const { return kind >= Kind::Integer && kind <= Kind::Complex; }
};

/// `decimal` is '.' or ','. The other one, a space or an apostrophe may group thousands.
CellValue cell_value(std::string_view cell, char decimal);
/// The same, into a new `value`, which is faster than a copy.
void read_cell(std::string_view cell, char decimal, CellValue& value);

struct ComplexText {
  std::string_view real;
  std::string_view imag;  ///< With its sign, and without the `j`.
};

/// The parts of `2j`, `1-2j` or `(1-2j)`, as Python writes them. They may not be numbers.
std::optional<ComplexText> split_complex(std::string_view text);

/// With either decimal mark.
bool is_number_cell(std::string_view cell);

/// What a cell tells of its file's decimal mark.
enum class MarkEvidence : std::uint8_t {
  None,
  Point,       ///< 1.5 or 1,234,567
  Comma,       ///< 1,5 or 1.234,5
  PointOrNot,  ///< 1.234
  CommaOrNot,  ///< 1,234
};

MarkEvidence mark_evidence(std::string_view cell);

}  // namespace cuexpr::io
