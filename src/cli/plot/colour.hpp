// The colours of plots: those of the frame, those of curves, and the palette of heat maps.
#pragma once

#include <array>
#include <cstdint>

namespace cuexpr::plot {

/// In sRGB.
struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  bool operator==(const Colour&) const = default;
};

inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{40, 42, 48};
inline constexpr Colour grid_grey{229, 231, 235};
inline constexpr Colour nan_grey{200, 200, 200};

/// Masataka Okabe and Kei Ito's colours for colour-blind readers, less the yellow, which is faint
/// on white.
inline constexpr std::array<Colour, 7> curve_colours{{{0, 114, 178},
                                                      {213, 94, 0},
                                                      {0, 158, 115},
                                                      {204, 121, 167},
                                                      {230, 159, 0},
                                                      {86, 180, 233},
                                                      {0, 0, 0}}};

/// From dark violet at 0 to light yellow at 1, in even steps of lightness. `share` is clamped.
Colour palette(double share);

}  // namespace cuexpr::plot
