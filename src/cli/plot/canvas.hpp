#pragma once

#include "cli/plot/colour.hpp"

#include <string>
#include <vector>

namespace cuexpr::plot {

/// In pixels from the top left corner. The first pixel's centre is (0.5, 0.5).
struct Point {
  double x = 0;
  double y = 0;
};

/// Joined points. A single one is a dot.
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

class Canvas {
 public:
  static constexpr int width = 1200;
  static constexpr int height = 800;

  Colour& at(int x, int y) { return pixels_[y * width + x]; }
  void fill(const Box& box, Colour colour);
  /// Draws with a round, anti-aliased pen. Points must be finite, and not far off the canvas.
  void draw(const std::vector<Stroke>& strokes, double pen_width, Colour colour,
            const Box& clip = {0, 0, width, height});

  /// The bytes of a PNG file.
  [[nodiscard]] std::string png() const;

 private:
  void cover(Point from, Point to, double pen_width, const Box& clip);

  std::vector<Colour> pixels_ = std::vector<Colour>(std::size_t{width} * height, paper);
  // A drawing's coverage is gathered before it is blended, or its joints would come out darker.
  std::vector<float> coverage_ = std::vector<float>(pixels_.size());
  std::vector<int> covered_;
};

}  // namespace cuexpr::plot
