#include "syntax/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "syntax/characters.hpp"

namespace cuexpr::syntax {
namespace {

// In characters.
constexpr std::size_t longest_excerpt = 100;
constexpr std::size_t shown_before_fault = 50;
constexpr std::size_t longest_quotation = 60;

constexpr std::string_view ellipsis = "...";
constexpr std::string_view replacement_character = "\uFFFD";

struct Line {
  std::size_t number = 1;
  std::size_t offset = 0;
  std::string_view text;
};

Line line_at(std::string_view text, std::size_t offset) {
  Line line;
  if (text.starts_with(byte_order_mark)) line.offset = std::min(byte_order_mark.size(), offset);
  for (std::size_t index = 0; index < offset; ++index) {
    if (is_line_break(text[index]) && text.substr(index, 2) != "\r\n") {
      ++line.number;
      line.offset = index + 1;
    }
  }
  const std::string_view rest = text.substr(line.offset);
  line.text = {rest.begin(), std::ranges::find_if(rest, is_line_break)};
  return line;
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t offset = 0; offset < text.size(); offset += decode(text, offset).bytes) ++count;
  return count;
}

/// The line, or a window of it, above a marker for its characters from `first` up to `last`.
std::string excerpt(const Line& line, std::size_t first, std::size_t last) {
  const bool is_cut =
      count_characters(line.text) > longest_excerpt && first > shown_before_fault + ellipsis.size();
  const std::size_t window = is_cut ? first - shown_before_fault : 0;

  std::string source{is_cut ? ellipsis : ""};
  std::size_t indent = source.size();
  std::size_t marked = 0;
  std::size_t offset = 0;
  for (std::size_t index = 0; offset < line.text.size() && index < window + longest_excerpt;
       ++index) {
    const Character character = decode(line.text, offset);
    const std::string_view bytes = line.text.substr(offset, character.bytes);
    offset += character.bytes;
    if (index < window) continue;

    const bool printable = is_printable(character);
    source += printable ? bytes : bytes == "\t" ? " " : replacement_character;
    const std::size_t width = printable ? display_width(character.code) : 1;
    if (index < last) (index < first ? indent : marked) += width;
  }
  if (offset < line.text.size()) source += ellipsis;

  const std::string gutter = fmt::format("  {}", line.number);
  return fmt::format("{} | {}\n{:{}} | {:{}}{:~<{}}", gutter, source, "", gutter.size(), "", indent,
                     "^", marked);
}

}  // namespace

void fail_at(std::string_view text, Span span, ErrorKind kind, std::string message,
             std::string hint) {
  const std::size_t offset = std::min<std::size_t>(span.offset, text.size());
  const Line line = line_at(text, offset);
  const std::size_t start = std::min(offset - line.offset, line.text.size());
  const std::size_t first = count_characters(line.text.substr(0, start));
  const std::size_t last = first + count_characters(line.text.substr(start, span.length));
  throw Error{kind, std::move(message), std::move(hint),
              ErrorPosition{line.number, first + 1, excerpt(line, first, last)}};
}

std::string quoted(std::string_view name) {
  std::string result = "'";
  std::size_t offset = 0;
  for (std::size_t count = 0; offset < name.size() && count < longest_quotation; ++count) {
    const Character character = decode(name, offset);
    const std::uint32_t code = character.code;
    if (is_printable(character)) {
      result += name.substr(offset, character.bytes);
    } else if (character.bytes == 1) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += fmt::format("\\u{{{:x}}}", code);
    }
    offset += character.bytes;
  }
  if (offset < name.size()) result += ellipsis;
  return result + "'";
}

}  // namespace cuexpr::syntax
