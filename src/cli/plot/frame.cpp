// Lays out and draws the title, border, ticks and captions around the data of a plot.
#include "cli/plot/frame.hpp"

#include "cli/plot/text.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cuexpr::plot {
namespace {

constexpr double title_size = 21;
constexpr double caption_size = 18;
constexpr int line_width = 2;
constexpr int tick_length = 9;
constexpr int label_gap = 17;
constexpr int caption_gap = 30;
constexpr int page_margin = 28;

int widest_label(const Axis& axis) {
  double widest = 0;
  for (const Tick& tick : axis.ticks()) {
    widest = std::max(widest, Text{tick.label, label_size}.length());
  }
  return static_cast<int>(std::ceil(widest));
}

void draw_horizontal_axis(Canvas& canvas, const Box& box, const Axis& axis) {
  const std::vector<Tick> ticks = axis.ticks();
  const bool is_crowded =
      ticks.size() > 1 &&
      std::abs(ticks[1].share - ticks[0].share) * box.width() < widest_label(axis) + label_gap;
  for (std::size_t i = 0; i < ticks.size(); ++i) {
    const int x = tick_column(box, ticks[i]);
    canvas.fill({x - 1, box.bottom, x + 1, box.bottom + tick_length}, ink);
    if (is_crowded && i % 2 == 1) continue;
    Text{ticks[i].label, label_size}.draw(canvas, {x + 0.0, box.bottom + 26.0}, align_middle);
  }
  Text(axis.caption(), caption_size, box.width())
      .draw(canvas, {(box.left + box.right) / 2.0, box.bottom + 62.0}, align_middle);
}

}  // namespace

Axis value_axis(std::string name, const Limits& limits) {
  if (limits.empty()) return {std::move(name), 0, 0};
  Axis axis{std::move(name), limits.low, limits.high};
  if (limits.is_integral && limits.low < limits.high) axis.count_in_integers();
  return axis;
}

int margin_for(const Axis& axis) {
  return label_gap + widest_label(axis) + (axis.caption().empty() ? 0 : caption_gap + 10);
}

Box data_box(int left_margin, int right_margin) {
  return {page_margin + left_margin, 80, Canvas::width - page_margin - right_margin,
          Canvas::height - 96};
}

Point place_in(const Box& box, double across, double upwards) {
  return {box.left - line_width / 2.0 + across * (box.width() + line_width),
          box.bottom + line_width / 2.0 - upwards * (box.height() + line_width)};
}

int tick_column(const Box& box, const Tick& tick) {
  return static_cast<int>(std::lround(place_in(box, tick.share, 0).x));
}

int tick_row(const Box& box, const Tick& tick) {
  return static_cast<int>(std::lround(place_in(box, 0, tick.share).y));
}

void draw_border(Canvas& canvas, const Box& box) {
  const Box outer{box.left - line_width, box.top - line_width, box.right + line_width,
                  box.bottom + line_width};
  canvas.fill({outer.left, outer.top, outer.right, box.top}, ink);
  canvas.fill({outer.left, box.bottom, outer.right, outer.bottom}, ink);
  canvas.fill({outer.left, box.top, box.left, box.bottom}, ink);
  canvas.fill({box.right, box.top, outer.right, box.bottom}, ink);
}

void draw_vertical_axis(Canvas& canvas, const Box& box, const Axis& axis, Side side) {
  const int edge = side == Side::Left ? box.left : box.right;
  const int outwards = static_cast<int>(side);
  const int tip = edge + outwards * tick_length;
  for (const Tick& tick : axis.ticks()) {
    const int y = tick_row(box, tick);
    canvas.fill({std::min(edge, tip), y - 1, std::max(edge, tip), y + 1}, ink);
    Text{tick.label, label_size}.draw(canvas, {edge + outwards * label_gap + 0.0, y + 0.0},
                                      side == Side::Left ? align_end : align_start);
  }
  const double x = edge + outwards * (label_gap + widest_label(axis) + caption_gap);
  Text(axis.caption(), caption_size, box.height())
      .draw_upwards(canvas, {x, (box.top + box.bottom) / 2.0});
}

void draw_frame(Canvas& canvas, const Box& box, std::string_view title, const Axis& across,
                const Axis& upwards) {
  draw_border(canvas, box);
  draw_horizontal_axis(canvas, box, across);
  draw_vertical_axis(canvas, box, upwards, Side::Left);
  const double middle = (box.left + box.right) / 2.0;
  const double room = 2 * (std::min(middle, Canvas::width - middle) - page_margin);
  Text{title, title_size, room}.draw(canvas, {middle, box.top - 38.0}, align_middle);
}

}  // namespace cuexpr::plot
