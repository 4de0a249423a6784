#include "io/cell_value.hpp"

#include "io/records.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace cuexpr::io {
namespace {

using CellKind = CellValue::Kind;

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_decimal_digit) - text.begin());
}

bool spells(std::string_view cell, std::string_view word) {
  return cell.size() == word.size() && strncasecmp(cell.data(), word.data(), word.size()) == 0;
}

// A number as C writes it.
CellValue plain_number(std::string_view text) {
  const char* const end = text.data() + text.size();
  const bool is_negative = text.starts_with('-');
  const std::string_view magnitude = text.substr(is_negative ? 1 : 0);
  const bool is_whole = leading_digits(magnitude) == magnitude.size();
  CellValue value;
  if (is_whole && std::from_chars(text.data(), end, value.integer).ec == std::errc{}) {
    value.kind = CellKind::Integer;
    value.real = is_negative && value.integer == 0 ? -0.0 : static_cast<double>(value.integer);
    return value;
  }
  const auto [stop, error] = std::from_chars(text.data(), end, value.real);
  // from_chars would also take "nan(any text)".
  if (stop != end || error == std::errc::invalid_argument || text.ends_with(')')) return {};
  if (error != std::errc{}) return {CellKind::OutOfRange};
  value.kind = is_whole ? CellKind::LongInteger : CellKind::Real;
  return value;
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

CellValue respelled_number(std::string_view text, char decimal) {
  constexpr std::string_view minus_sign = "\u2212";
  std::string plain;
  if (text.starts_with('-') || text.starts_with(minus_sign)) {
    plain = "-";
    text.remove_prefix(text.front() == '-' ? 1 : minus_sign.size());
  } else if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  if (text.starts_with('-')) return {};
  take_grouped_digits(text, decimal, plain);
  if (text.starts_with(decimal)) {
    plain += '.';
    text.remove_prefix(1);
  } else if (text.starts_with('.')) {
    return {};
  }
  return plain_number(plain += text);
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
    value = {CellKind::Integer, is_negative ? -digits : digits, static_cast<double>(digits)};
  } else {
    if (text[place] != decimal || text.size() == 1) return false;
    const std::size_t decimals = text.size() - ++place;
    take_digits();
    if (place != text.size()) return false;
    value = {CellKind::Real, 0, static_cast<double>(digits) / powers_of_ten[decimals]};
  }
  if (is_negative) value.real = -value.real;
  return true;
}

// A number as C writes it, but for its mark.
CellValue ungrouped_number(std::string_view text, char decimal) {
  if (decimal == '.') return plain_number(text);
  std::array<char, 32> copy{};
  if (text.size() > copy.size()) return {};
  text.copy(copy.data(), copy.size());
  // Swapped, so that a point is refused.
  for (char& letter : copy)
    letter = static_cast<char>(letter ^ (letter == ',' || letter == '.' ? ',' ^ '.' : 0));
  return plain_number({copy.data(), text.size()});
}

}  // namespace

CellValue cell_value(std::string_view cell, char decimal) {
  CellValue value;
  if (read_short_number(cell, decimal, value)) return value;
  value = ungrouped_number(cell, decimal);
  if (value.kind != CellKind::Text) return value;
  cell = trimmed(cell);
  if (cell.empty()) return {CellKind::Empty};
  if (spells(cell, "true")) return {CellKind::Bool, 1};
  if (spells(cell, "false")) return {CellKind::Bool, 0};
  return respelled_number(cell, decimal);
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
