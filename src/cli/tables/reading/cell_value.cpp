#include "cli/tables/reading/cell_value.hpp"

#include "cli/tables/reading/records.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace cuexpr::io {
namespace {

using CellKind = CellValue::Kind;

constexpr std::array markers{"na", "n/a", "#n/a", "<na>", "null", "none"};

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_decimal_digit) - text.begin());
}

bool spells(std::string_view cell, std::string_view word) {
  return std::ranges::equal(cell, word, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

// Completes a Real whose digits have no fraction, or one of zeros.
void read_whole_number(std::string_view digits, bool has_mark, CellValue& value) {
  std::uint64_t magnitude = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec != std::errc{}) {
    if (!has_mark) value.kind = CellKind::Oversized;
    return;
  }
  const double rounded = std::abs(value.real);
  value.is_rounded = rounded >= 0x1p64 || static_cast<std::uint64_t>(rounded) != magnitude;
  constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63U;
  const bool is_negative = std::signbit(value.real);
  if (has_mark || (is_negative && magnitude > sign_bit)) return;
  value.kind = is_negative || magnitude < sign_bit ? CellKind::Integer : CellKind::Unsigned;
  value.integer = static_cast<std::int64_t>(is_negative ? 0 - magnitude : magnitude);
}

// A number as C writes it. These functions fill `value` in place, and leave it as Text on failure:
// copying what was just stored stalls the processor for as long as the parsing takes.
void read_plain_number(std::string_view text, CellValue& value) {
  const char* const start = text.data();
  const char* const end = start + text.size();
  const auto [stop, error] = std::from_chars(start, end, value.real);
  // from_chars would also take "nan(any text)".
  if (stop != end || error == std::errc::invalid_argument || text.ends_with(')')) return;
  if (error != std::errc{}) {
    value.kind = CellKind::OutOfRange;
    return;
  }
  value.kind = CellKind::Real;
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  const std::string_view fraction = magnitude.substr(leading_digits(magnitude));
  // Below 2^53, float64 holds every whole number.
  if (fraction.empty() || (std::abs(value.real) >= 0x1p53 && fraction.front() == '.' &&
                           fraction.find_first_not_of('0', 1) == std::string_view::npos)) {
    read_whole_number(magnitude, !fraction.empty(), value);
  }
}

// Moves the whole part of "1,234,567.8" to `plain`. Groups of any other length stay behind, so
// that a date or a list is not taken for a number.
void take_grouped_digits(std::string_view& text, char decimal, std::string& plain) {
  const std::size_t first = leading_digits(text);
  const bool may_group = first >= 1 && first <= 3 && text.front() != '0';
  plain += text.substr(0, first);
  text.remove_prefix(first);
  if (!may_group) return;
  for (const std::string_view separator :
       {decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
    if (!text.starts_with(separator)) continue;
    while (text.starts_with(separator) && leading_digits(text.substr(separator.size())) == 3) {
      plain += text.substr(separator.size(), 3);
      text.remove_prefix(separator.size() + 3);
    }
    return;
  }
}

void read_respelled_number(std::string_view text, char decimal, CellValue& value) {
  constexpr std::string_view minus_sign = "\u2212";
  std::string plain;
  if (text.starts_with('-') || text.starts_with(minus_sign)) {
    plain = "-";
    text.remove_prefix(text.front() == '-' ? 1 : minus_sign.size());
  } else if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  if (text.starts_with('-')) return;
  take_grouped_digits(text, decimal, plain);
  if (text.starts_with(decimal)) {
    plain += '.';
    text.remove_prefix(1);
  } else if (text.starts_with('.')) {
    return;
  }
  plain += text;
  // Fortran's exponent. A bare 1d5 could as well be a code.
  const std::size_t letter = plain.find_first_of("dD");
  if (letter != std::string::npos && plain.find_first_of(".+-", 1) != std::string::npos)
    plain[letter] = 'e';
  read_plain_number(plain, value);
}

// Up to 15 digits, perhaps with a sign and a mark. They and the power of ten are exact in float64,
// so one division rounds as from_chars does.
bool read_short_number(std::string_view text, char decimal, CellValue& value) {
  static constexpr std::array powers_of_ten{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                            1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > powers_of_ten.size()) return false;
  std::int64_t digits = 0;
  std::size_t place = 0;
  const auto take_digits = [&] {
    for (; place < text.size() && is_decimal_digit(text[place]); ++place) {
      digits = 10 * digits + (text[place] - '0');
    }
  };
  take_digits();
  if (place == text.size()) {
    value = {CellKind::Integer, false, false, is_negative ? -digits : digits,
             static_cast<double>(digits)};
  } else {
    if (text[place] != decimal || text.size() == 1) return false;
    const std::size_t decimals = text.size() - ++place;
    take_digits();
    if (place != text.size()) return false;
    value = {CellKind::Real, false, false, 0,
             static_cast<double>(digits) / powers_of_ten[decimals]};
  }
  if (is_negative) value.real = -value.real;
  return true;
}

// A number as C writes it, but for its mark.
void read_ungrouped_number(std::string_view text, char decimal, CellValue& value) {
  if (decimal == '.') return read_plain_number(text, value);
  std::array<char, 32> copy{};
  if (text.size() > copy.size()) return;
  // The marks are swapped, so that a point is refused.
  std::ranges::transform(text, copy.begin(), [](char letter) {
    return letter == ',' ? '.' : letter == '.' ? ',' : letter;
  });
  read_plain_number({copy.data(), text.size()}, value);
}

[[gnu::noinline]] void read_complex_number(const ComplexText& parts, char decimal,
                                           CellValue& value) {
  std::array<CellValue, 2> numbers;
  read_respelled_number(trimmed(parts.real), decimal, numbers[0]);
  read_respelled_number(parts.imag, decimal, numbers[1]);
  if (!std::ranges::all_of(numbers, &CellValue::is_number)) return;
  value = {.kind = CellKind::Complex,
           .integer = std::bit_cast<std::int64_t>(numbers[1].real),
           .real = numbers[0].real};
}

// Flattened, since a unity build can use up its allowance for inlining before it gets here.
[[gnu::noinline, gnu::flatten]] void read_other_cell(std::string_view cell, char decimal,
                                                     CellValue& value) {
  read_ungrouped_number(cell, decimal, value);
  if (value.kind != CellKind::Text) return;
  cell = trimmed(cell);
  if (cell.empty()) {
    value = {CellKind::Empty};
  } else if (spells(cell, "true") || spells(cell, "false")) {
    value = {CellKind::Bool, false, false, spells(cell, "true") ? 1 : 0};
  } else if (std::ranges::any_of(markers, [cell](auto word) { return spells(cell, word); })) {
    value = {.kind = CellKind::Empty, .is_marker = true};
  } else if (const std::optional<ComplexText> parts = split_complex(cell)) {
    read_complex_number(*parts, decimal, value);
  } else {
    read_respelled_number(cell, decimal, value);
  }
}

}  // namespace

void read_cell(std::string_view cell, char decimal, CellValue& value) {
  if (!read_short_number(cell, decimal, value)) read_other_cell(cell, decimal, value);
}

CellValue cell_value(std::string_view cell, char decimal) {
  CellValue value;
  read_cell(cell, decimal, value);
  return value;
}

std::optional<ComplexText> split_complex(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  std::size_t sign = text.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 1 &&
      (text[sign - 1] == 'e' || text[sign - 1] == 'E'))
    sign = text.find_last_of("+-", sign - 1);
  if (sign == std::string_view::npos || sign == 0) return ComplexText{"0", text};
  return ComplexText{text.substr(0, sign), text.substr(sign)};
}

bool is_number_cell(std::string_view cell) {
  return cell_value(cell, '.').is_number() || cell_value(cell, ',').is_number();
}

MarkEvidence mark_evidence(std::string_view cell) {
  const std::size_t mark = cell.find_first_of(".,");
  if (mark == std::string_view::npos) return MarkEvidence::None;
  const bool with_point = cell_value(cell, '.').is_number();
  const bool with_comma = cell_value(cell, ',').is_number();
  if (with_point && with_comma) {
    return cell[mark] == '.' ? MarkEvidence::PointOrNot : MarkEvidence::CommaOrNot;
  }
  if (with_point) return MarkEvidence::Point;
  return with_comma ? MarkEvidence::Comma : MarkEvidence::None;
}

}  // namespace cuexpr::io
