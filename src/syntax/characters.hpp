// UTF-8 and the classes of characters that formulas tell apart, the same in every locale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cuexpr::syntax {

inline constexpr std::string_view byte_order_mark = "\uFEFF";
inline constexpr std::string_view no_break_space = "\u00A0";
inline constexpr std::string_view minus_sign = "\u2212";

struct Character {
  char32_t code = 0;  ///< The offending byte, if not valid.
  std::uint32_t bytes = 1;
  bool valid = true;
};

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_line_break(char byte) { return byte == '\n' || byte == '\r'; }
constexpr char to_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

constexpr bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

Character decode_non_ascii(std::string_view text, std::size_t offset);

/// The character that starts at `offset`, which is inside `text`.
inline Character decode(std::string_view text, std::size_t offset) {
  if (is_ascii(text[offset])) return {static_cast<char32_t>(text[offset])};
  return decode_non_ascii(text, offset);
}

/// Whether a non-ASCII character may be part of a name without backticks.
bool is_letter(char32_t code);

/// Whether a terminal shows the character, rather than hiding it or acting on it.
bool is_printable(Character character);

/// How many cells of a terminal a printable character fills.
std::size_t display_width(char32_t code);

}  // namespace cuexpr::syntax
