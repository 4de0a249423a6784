#include "syntax/characters.hpp"

#include <algorithm>
#include <span>

namespace cuexpr::syntax {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

// Listing what is not a letter keeps the table short, and admits every script, present or future.
// clang-format off
constexpr Range non_letters[] = {
    {0x0080, 0x00A9}, {0x00AB, 0x00B4}, {0x00B6, 0x00B9},  // Latin-1 signs, but for ª µ º
    {0x00BB, 0x00BF}, {0x00D7, 0x00D7}, {0x00F7, 0x00F7},
    {0x02B9, 0x02FF},                                      // look-alikes of ' ^ ~
    {0x037E, 0x037E}, {0x0387, 0x0387},                    // Greek punctuation
    {0x0600, 0x060F}, {0x061B, 0x061F}, {0x066A, 0x066D},  // Arabic punctuation
    {0x1680, 0x1680}, {0x180E, 0x180E},                    // spaces
    {0x2000, 0x208F}, {0x20A0, 0x20CF},                    // punctuation, small digits, currencies
    {0x2100, 0x2101}, {0x2103, 0x2106}, {0x2108, 0x2109},  // signs among letters such as ℏ and ℓ
    {0x2116, 0x2117}, {0x211E, 0x2123}, {0x2140, 0x2144},
    {0x2150, 0x2BFF},                                      // fractions, arrows, operators, shapes
    {0x2E00, 0x2E7F}, {0x3000, 0x3004}, {0x3008, 0x3020},  // more punctuation
    {0x3164, 0x3164}, {0x3200, 0x33FF},                    // a blank, enclosed signs, units
    {0xE000, 0xF8FF},                                      // private use
    {0xFE00, 0xFE6F}, {0xFEFF, 0xFF20}, {0xFF3B, 0xFF40},  // small and full-width punctuation
    {0xFF5B, 0xFF65}, {0xFFE0, 0xFFFF},
    {0x1F000, 0x1FFFF}, {0xE0000, 0x10FFFF},               // emoji, tags, private use
};

// Characters without width, and those that break lines or change the direction of text.
constexpr Range invisibles[] = {
    {0x00AD, 0x00AD}, {0x061C, 0x061C}, {0x180E, 0x180E}, {0x200B, 0x200F},
    {0x2028, 0x202E}, {0x2060, 0x206F}, {0xFEFF, 0xFEFF}, {0xE0000, 0xE007F},
};

constexpr Range combining_marks[] = {
    {0x0300, 0x036F}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F},
};

constexpr Range double_width[] = {
    {0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3}, {0xF900, 0xFAFF},
    {0xFF01, 0xFF60}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFF},
};
// clang-format on

bool contains(std::span<const Range> ranges, char32_t code) {
  const auto range = std::ranges::lower_bound(ranges, code, {}, &Range::last);
  return range != ranges.end() && range->first <= code;
}

}  // namespace

Character decode_non_ascii(std::string_view text, std::size_t offset) {
  const auto lead = static_cast<unsigned char>(text[offset]);
  const Character invalid{lead, 1, false};
  if (lead < 0xC0 || lead > 0xF4) return invalid;
  const std::uint32_t bytes = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (offset + bytes > text.size()) return invalid;

  char32_t code = lead & (0x7FU >> bytes);
  for (const char byte : text.substr(offset + 1, bytes - 1)) {
    const auto bits = static_cast<unsigned char>(byte);
    if ((bits & 0xC0U) != 0x80) return invalid;
    code = code << 6U | (bits & 0x3FU);
  }
  constexpr char32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_code[bytes] || code > 0x10FFFF || is_surrogate) return invalid;
  return {code, bytes};
}

bool is_letter(char32_t code) { return !contains(non_letters, code); }

bool is_printable(Character character) {
  return character.valid && !is_control(character.code) && !contains(invisibles, character.code);
}

std::size_t display_width(char32_t code) {
  if (contains(combining_marks, code)) return 0;
  return contains(double_width, code) ? 2 : 1;
}

}  // namespace cuexpr::syntax
