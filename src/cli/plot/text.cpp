#include "cli/plot/text.hpp"

#include "cli/plot/glyphs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cuexpr::plot {
namespace {

constexpr double letter_gap = 3.5;
constexpr double ellipsis_room = 14;
constexpr double smallest_shrink = 0.72;

/// Malformed UTF-8 gives a character that the font is unlikely to have.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  char32_t character = lead & (0xffU >> std::countl_one(lead));
  for (; !text.empty() && (text.front() & 0xc0) == 0x80; text.remove_prefix(1)) {
    character = character << 6U | (text.front() & 0x3fU);
  }
  return character < 0x80 ? U'\ufffd' : character;
}

}  // namespace

Text::Text(std::string_view text, double size, double room) : scale_(size / capital_height) {
  const double longest = room / (scale_ * smallest_shrink);
  bool is_after_space = true;
  while (!text.empty()) {
    if (advance_ + ellipsis_room > longest && text.size() > 1) {
      append(U'…');
      break;
    }
    const char32_t character = take_character(text);
    const bool is_space = character <= U' ';
    if (!is_space || !is_after_space) append(is_space ? U' ' : character);
    is_after_space = is_space;
  }
  advance_ = std::max(advance_ - letter_gap, 0.0);
  if (length() > room) scale_ = room / advance_;
}

void Text::append(char32_t character) {
  double end = advance_ + (character == U' ' ? 2.5 : 0);
  for (Stroke& stroke : glyph(character)) {
    for (Point& point : stroke) {
      point.x += advance_;
      end = std::max(end, point.x);
    }
    strokes_.push_back(std::move(stroke));
  }
  advance_ = end + letter_gap;
}

void Text::draw(Canvas& canvas, Point anchor, double alignment) const {
  // A baseline through the middle of a row of pixels keeps level strokes sharp.
  const double baseline = std::floor(anchor.y + scale_ * capital_height / 2) + 0.5;
  draw_along(canvas, {anchor.x - alignment * length(), baseline}, {1, 0});
}

void Text::draw_upwards(Canvas& canvas, Point middle) const {
  const double baseline = std::floor(middle.x + scale_ * capital_height / 2) + 0.5;
  draw_along(canvas, {baseline, middle.y + length() / 2}, {0, -1});
}

void Text::draw_along(Canvas& canvas, Point start, Point direction) const {
  std::vector<Stroke> placed = strokes_;
  for (Stroke& stroke : placed) {
    for (Point& point : stroke) {
      point = {start.x + scale_ * (point.x * direction.x + point.y * direction.y),
               start.y + scale_ * (point.x * direction.y - point.y * direction.x)};
    }
  }
  canvas.draw(placed, 1.65 * scale_, ink);
}

}  // namespace cuexpr::plot
