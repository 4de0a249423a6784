// Plots of curves: one for each output over a range, or a fit over its data.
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

struct Scatter {
  std::string name;
  std::span<const double> x;
  std::span<const double> y;
};

/// The data are dots. So is the fit, unless it `is_curve`, and then its x must be evenly spaced
/// over the data's range.
void draw_fit(Canvas& canvas, std::string_view title, const std::string& across_name,
              const Scatter& data, const Scatter& fit, bool is_curve);

}  // namespace cuexpr::plot
