#include "cli/plot/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace cuexpr::plot {
namespace {

double distance_to_segment(Point point, Point from, Point to) {
  const Point run{to.x - from.x, to.y - from.y};
  const Point offset{point.x - from.x, point.y - from.y};
  const double length_squared = std::max(run.x * run.x + run.y * run.y, 1e-12);
  const double along = std::clamp((offset.x * run.x + offset.y * run.y) / length_squared, 0.0, 1.0);
  const Point gap{offset.x - along * run.x, offset.y - along * run.y};
  return std::sqrt(gap.x * gap.x + gap.y * gap.y);
}

Colour blend(Colour under, Colour over, float share) {
  const auto level = [share](float from, float to) {
    return static_cast<std::uint8_t>(std::lround(from + (to - from) * share));
  };
  return {level(under.red, over.red), level(under.green, over.green), level(under.blue, over.blue)};
}

}  // namespace

void Canvas::fill(const Box& box, Colour colour) {
  for (int y = box.top; y < box.bottom; ++y) std::fill_n(&at(box.left, y), box.width(), colour);
}

void Canvas::cover(Point from, Point to, double pen_width, const Box& clip) {
  const double reach = pen_width / 2 + 0.5;
  const int left = std::max(clip.left, static_cast<int>(std::min(from.x, to.x) - reach));
  const int right = std::min(clip.right, static_cast<int>(std::max(from.x, to.x) + reach + 1));
  const int top = std::max(clip.top, static_cast<int>(std::min(from.y, to.y) - reach));
  const int bottom = std::min(clip.bottom, static_cast<int>(std::max(from.y, to.y) + reach + 1));
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      float& coverage = coverage_[y * width + x];
      if (coverage == 1) continue;
      const auto share =
          static_cast<float>(reach - distance_to_segment({x + 0.5, y + 0.5}, from, to));
      if (share <= coverage) continue;
      if (coverage == 0) covered_.push_back(y * width + x);
      coverage = std::min(share, 1.0F);
    }
  }
}

void Canvas::draw(const std::vector<Stroke>& strokes, double pen_width, Colour colour,
                  const Box& clip) {
  for (const Stroke& stroke : strokes) {
    for (std::size_t i = 0; i < stroke.size(); ++i) {
      cover(stroke[i == 0 ? 0 : i - 1], stroke[i], pen_width, clip);
    }
  }
  for (const int pixel : covered_) {
    pixels_[pixel] = blend(pixels_[pixel], colour, coverage_[pixel]);
    coverage_[pixel] = 0;
  }
  covered_.clear();
}

std::string Canvas::png() const {
  static_assert(sizeof(Colour) == 3);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string{"cannot encode the picture: "} + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace cuexpr::plot
