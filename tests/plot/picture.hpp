// Reads a plot back from its PNG file, so that tests can ask what is drawn where.
#pragma once

#include "cli/plot/canvas.hpp"

#include <doctest/doctest.h>
#include <png.h>

#include <string>
#include <vector>

namespace cuexpr::testing {

/// A decoded plot. Places in it are shares of its frame, from the bottom left corner.
class Picture {
 public:
  explicit Picture(const std::string& path) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    REQUIRE(png_image_begin_read_from_file(&image, path.c_str()) != 0);
    REQUIRE(image.width == width);
    REQUIRE(image.height == height);
    image.format = PNG_FORMAT_RGB;
    REQUIRE(png_image_finish_read(&image, nullptr, pixels_.data(), 0, nullptr) != 0);
    find_frame();
  }

  bool operator==(const Picture& other) const { return pixels_ == other.pixels_; }

  [[nodiscard]] const plot::Box& frame() const { return frame_; }
  [[nodiscard]] plot::Colour pixel(int x, int y) const { return pixels_.at(y * width + x); }
  [[nodiscard]] plot::Colour at(double across, double upwards) const {
    return pixel(frame_.left + static_cast<int>(across * frame_.width()),
                 frame_.bottom - 1 - static_cast<int>(upwards * frame_.height()));
  }

  /// The heights at which a column has the colour of a curve, from the bottom up.
  [[nodiscard]] std::vector<double> heights(double across, std::size_t curve = 0) const {
    std::vector<double> found;
    for (int row = 0; row < frame_.height(); ++row) {
      const double upwards = (row + 0.5) / frame_.height();
      if (at(across, upwards) == plot::curve_colours.at(curve)) found.push_back(upwards);
    }
    return found;
  }

  [[nodiscard]] int count_right_of_frame(plot::Colour colour) const {
    int count = 0;
    for (int y = 0; y < height; ++y) {
      for (int x = frame_.right; x < width; ++x) count += pixel(x, y) == colour ? 1 : 0;
    }
    return count;
  }

 private:
  static constexpr int width = plot::Canvas::width;
  static constexpr int height = plot::Canvas::height;

  // The frame's sides are the first long, upright lines of ink, each two pixels wide.
  void find_frame() {
    std::vector<int> sides;
    for (int x = 0; x < width; ++x) {
      int inked = 0;
      for (int y = 0; y < height; ++y) inked += pixel(x, y) == plot::ink ? 1 : 0;
      if (inked > height / 3) sides.push_back(x);
    }
    REQUIRE(sides.size() >= 4);
    frame_ = {sides[1] + 1, height / 2, sides[2], height / 2};
    while (pixel(frame_.left + 3, frame_.top - 1) != plot::ink) --frame_.top;
    while (pixel(frame_.left + 3, frame_.bottom) != plot::ink) ++frame_.bottom;
  }

  std::vector<plot::Colour> pixels_ = std::vector<plot::Colour>(std::size_t{width} * height);
  plot::Box frame_;
};

}  // namespace cuexpr::testing
