// The picture that a plot is drawn on, which Cairo renders and encodes as a PNG.
#pragma once

#include "cli/plot/colour.hpp"

#include <cairo.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace cuexpr::plot {

/// In pixels from the top left corner. The first pixel's centre is (0.5, 0.5).
struct Point {
  double x = 0;
  double y = 0;
};

/// One or more joined points. A single one is a dot.
using Stroke = std::vector<Point>;

/// Whole pixels, without the `right` column and the `bottom` row.
struct Box {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] int width() const { return right - left; }
  [[nodiscard]] int height() const { return bottom - top; }
};

/// Throws an Error unless `status` is success.
void check_cairo(cairo_status_t status);

/// A picture that starts out white. Cairo ignores all drawing after a failure, and `png` reports
/// it.
class Canvas {
 public:
  static constexpr int width = 1200;
  static constexpr int height = 800;

  Canvas();

  void fill(const Box& box, Colour colour);
  /// Gives each pixel of the box the colour `colour_at(x, y)`, counted from its top left corner.
  /// The box must lie within the canvas.
  void paint(const Box& box, const std::function<Colour(int, int)>& colour_at);
  /// Draws with a round, anti-aliased pen. Points must be finite and within a few million pixels of
  /// the canvas, since Cairo's coordinates are fixed-point.
  void draw(const std::vector<Stroke>& strokes, double pen_width, Colour colour,
            const Box& clip = {0, 0, width, height});
  /// Draws glyphs in ink. `placement` takes the font's coordinates to the canvas's.
  void write(cairo_scaled_font_t* font, const std::vector<cairo_glyph_t>& glyphs,
             const cairo_matrix_t& placement);

  /// Returns the bytes of a PNG file, or throws an Error if any drawing failed.
  [[nodiscard]] std::string png() const;

 private:
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> context_{nullptr, cairo_destroy};
};

}  // namespace cuexpr::plot
