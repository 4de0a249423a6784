// A line of text in a plot, measured and fitted to the room that it has.
#pragma once

#include "cli/plot/canvas.hpp"

#include <string_view>
#include <vector>

namespace cuexpr::plot {

/// The share of a line's length that comes before its anchor.
inline constexpr double align_start = 0;
inline constexpr double align_middle = 0.5;
inline constexpr double align_end = 1;

/// A line of UTF-8 text, with capitals `size` pixels high. If longer than `room` pixels, it is
/// made a little smaller, and then cut short with an ellipsis.
///
/// Any bytes are accepted. A run of spaces and ASCII control characters is one space, and malformed
/// UTF-8 is a box, like a character that the font lacks.
class Text {
 public:
  Text(std::string_view text, double size, double room = Canvas::width);

  [[nodiscard]] double length() const { return advance_ * scale_; }
  /// The anchor is level with the middle of a capital.
  void draw(Canvas& canvas, Point anchor, double alignment) const;
  /// The text reads from bottom to top.
  void draw_upwards(Canvas& canvas, Point middle) const;

 private:
  void append(std::string_view character);

  std::vector<cairo_glyph_t> glyphs_;
  double advance_ = 0;  ///< In the font's coordinates, as the glyphs' positions are.
  double scale_;
};

}  // namespace cuexpr::plot
