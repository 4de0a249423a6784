// A sans-serif stroke font: printable ASCII, Greek, and a few signs.
#pragma once

#include "cli/plot/canvas.hpp"

#include <vector>

namespace cuexpr::plot {

inline constexpr double capital_height = 14;

/// Starts at x = 0, with y upwards from the baseline. An unknown character is an empty box.
std::vector<Stroke> glyph(char32_t character);

}  // namespace cuexpr::plot
