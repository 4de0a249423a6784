// Builds the heat maps' palette in Oklab, a colour space in which equal steps look equal.
#include "cli/plot/colour.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cuexpr::plot {
namespace {

std::uint8_t srgb_level(double linear) {
  const double level =
      linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * std::clamp(level, 0.0, 1.0)));
}

/// The matrices are Björn Ottosson's definition of Oklab.
Colour from_oklab(double lightness, double a, double b) {
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {srgb_level(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          srgb_level(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          srgb_level(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

constexpr std::size_t palette_size = 256;

std::array<Colour, palette_size> palette_table() {
  std::array<Colour, palette_size> table;
  for (std::size_t i = 0; i < palette_size; ++i) {
    const double share = static_cast<double>(i) / (palette_size - 1);
    const double hue = (305 - 203 * share) * std::numbers::pi / 180;
    // sRGB has no strong blue-greens, so the chroma dips on the way through them.
    const double chroma = 0.095 + 0.03 * std::cos(2 * std::numbers::pi * share) * (1 - share / 2) +
                          0.07 * share * share;
    table[i] = from_oklab(0.26 + 0.67 * share, chroma * std::cos(hue), chroma * std::sin(hue));
  }
  return table;
}

}  // namespace

Colour palette(double share) {
  static const auto table = palette_table();
  return table[std::lround(std::clamp(share, 0.0, 1.0) * (palette_size - 1))];
}

}  // namespace cuexpr::plot
