// Thins a curve's samples to those that show, breaks it at gaps and poles, and draws it.
#include "cli/plot/curves.hpp"

#include "cli/plot/frame.hpp"
#include "cli/plot/text.hpp"

#include <algorithm>
#include <cmath>

namespace cuexpr::plot {
namespace {

constexpr double curve_width = 3;
constexpr double dot_width = 8;
constexpr double legend_name_room = 200;
constexpr int legend_name_offset = 64;

/// The samples that decide how a curve looks: of those in each half of a pixel's width, the first,
/// last, lowest and highest, and one that makes a gap.
std::vector<std::size_t> telling_samples(std::span<const double> values, const Box& box) {
  const std::size_t group = values.size() / (std::size_t{2} * box.width()) + 1;
  std::vector<std::size_t> kept;
  for (std::size_t first = 0; first < values.size(); first += group) {
    const std::size_t last = std::min(first + group, values.size()) - 1;
    std::size_t lowest = first;
    std::size_t highest = first;
    std::size_t gap = first;
    for (std::size_t i = first; i <= last; ++i) {
      if (!std::isfinite(values[i])) {
        gap = i;
        continue;
      }
      if (!std::isfinite(values[lowest]) || values[i] < values[lowest]) lowest = i;
      if (!std::isfinite(values[highest]) || values[i] > values[highest]) highest = i;
    }
    kept.insert(kept.end(), {first, lowest, highest, gap, last});
  }
  std::sort(kept.begin(), kept.end());
  kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
  return kept;
}

/// Whether a step between two heights, as shares of the axis, goes through a pole such as tan's.
bool crosses_pole(double from, double to) {
  const double low = std::min(from, to);
  const double high = std::max(from, to);
  return (low < 0 && high > 0.6) || (high > 1 && low < 0.4);
}

/// The samples run between two shares of the horizontal axis.
std::vector<Stroke> trace(std::span<const double> values, const Box& box, const Axis& upwards,
                          double first = 0, double last = 1) {
  std::vector<Stroke> strokes;
  const auto intervals = static_cast<double>(values.size() - 1);
  double previous = NAN;
  for (const std::size_t index : telling_samples(values, box)) {
    if (!std::isfinite(values[index])) {
      previous = NAN;
      continue;
    }
    const double height = std::clamp(upwards.share_of(values[index]), -1e3, 1e3);
    if (std::isnan(previous) || crosses_pole(previous, height)) strokes.emplace_back();
    const double along = intervals == 0 ? 0.5 : static_cast<double>(index) / intervals;
    strokes.back().push_back(place_in(box, std::lerp(first, last, along), height));
    previous = height;
  }
  return strokes;
}

void draw_curve(Canvas& canvas, const std::vector<Stroke>& strokes, const Box& box, Colour colour) {
  canvas.draw(strokes, curve_width, colour, box);
  for (const Stroke& stroke : strokes) {
    if (stroke.size() == 1) canvas.draw({stroke}, dot_width, colour, box);
  }
}

/// At most one for each pixel, however many rows there are.
std::vector<Stroke> dots_of(const Scatter& points, const Box& box, const Axis& across,
                            const Axis& upwards) {
  std::vector<bool> is_taken(std::size_t{Canvas::width} * Canvas::height);
  std::vector<Stroke> dots;
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    const double along = across.share_of(points.x[row]);
    const double height = upwards.share_of(points.y[row]);
    if (!(along >= 0 && along <= 1 && height >= 0 && height <= 1)) continue;
    const Point dot = place_in(box, along, height);
    auto taken =
        is_taken[static_cast<std::size_t>(dot.y) * Canvas::width + static_cast<std::size_t>(dot.x)];
    if (!taken) dots.push_back({dot});
    taken = true;
  }
  return dots;
}

void draw_grid(Canvas& canvas, const Box& box, const Axis& across, const Axis& upwards) {
  for (const Tick& tick : across.ticks()) {
    const int x = tick_column(box, tick);
    canvas.fill({x - 1, box.top, x + 1, box.bottom}, grid_grey);
  }
  for (const Tick& tick : upwards.ticks()) {
    const int y = tick_row(box, tick);
    canvas.fill({box.left, y - 1, box.right, y + 1}, grid_grey);
  }
}

int legend_width(const std::vector<Curve>& curves) {
  double widest = 0;
  for (const Curve& curve : curves) {
    widest = std::max(widest, Text{curve.name, label_size, legend_name_room}.length());
  }
  return legend_name_offset + static_cast<int>(widest);
}

/// Beside the box, where it can hide nothing.
void draw_legend(Canvas& canvas, const Box& box, const std::vector<Curve>& curves) {
  const double left = box.right;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const double y = box.top + 16 + 34 * static_cast<double>(i);
    canvas.draw({Stroke{{left + 22, y}, {left + 52, y}}}, curve_width + 1, curve_colours.at(i));
    Text{curves[i].name, label_size, legend_name_room}.draw(canvas, {left + legend_name_offset, y},
                                                            align_start);
  }
}

}  // namespace

Limits draw_curves(Canvas& canvas, std::string_view title, const Axis& across,
                   const std::vector<Curve>& curves) {
  Limits limits;
  for (const Curve& curve : curves) {
    limits.include(readable_limits(curve.values, curve.values.size()));
  }
  const bool has_legend = curves.size() > 1;
  const Axis upwards = value_axis(has_legend ? "" : curves.front().name, limits).padded(0.05);
  const Box box = data_box(margin_for(upwards), has_legend ? legend_width(curves) : 24);

  draw_grid(canvas, box, across, upwards);
  for (std::size_t i = 0; i < curves.size(); ++i) {
    draw_curve(canvas, trace(curves[i].values, box, upwards), box, curve_colours.at(i));
  }
  draw_frame(canvas, box, title, across, upwards);
  if (has_legend) draw_legend(canvas, box, curves);
  return limits;
}

void draw_fit(Canvas& canvas, std::string_view title, const std::string& across_name,
              const Scatter& data, const Scatter& fit, bool is_curve) {
  const Limits reach = finite_limits(data.x);
  Limits limits = finite_limits(data.y);
  limits.include(readable_limits(fit.y, fit.y.size()));
  const Axis across = value_axis(across_name, reach).padded(0.03);
  const Axis upwards = value_axis("", limits).padded(0.05);
  const std::vector<Curve> names{{data.name, {}}, {fit.name, {}}};
  const Box box = data_box(margin_for(upwards), legend_width(names));

  draw_grid(canvas, box, across, upwards);
  const double width = data.x.size() > 500 ? dot_width / 2 : dot_width;
  canvas.draw(dots_of(data, box, across, upwards), width, curve_colours[0], box);
  if (is_curve) {
    draw_curve(canvas,
               trace(fit.y, box, upwards, across.share_of(reach.low), across.share_of(reach.high)),
               box, curve_colours[1]);
  } else {
    canvas.draw(dots_of(fit, box, across, upwards), 0.7 * width, curve_colours[1], box);
  }
  draw_frame(canvas, box, title, across, upwards);
  draw_legend(canvas, box, names);
}

}  // namespace cuexpr::plot
