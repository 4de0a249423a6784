// The plot of one range: a curve for each output, on shared axes.
#pragma once

#include "cli/plot/axis.hpp"
#include "cli/plot/canvas.hpp"
#include "cli/plot/limits.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::plot {

/// At least one value, evenly spaced from one end of the axis to the other.
struct Curve {
  std::string name;
  std::span<const double> values;
};

/// Takes as many curves as there are `curve_colours`. Returns the limits that it chose.
Limits draw_curves(Canvas& canvas, std::string_view title, const Axis& across,
                   const std::vector<Curve>& curves);

}  // namespace cuexpr::plot
