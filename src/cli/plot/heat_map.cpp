// Averages the samples of a heat map into pixels, and draws them with their colour bar.
#include "cli/plot/heat_map.hpp"

#include "cli/plot/frame.hpp"

#include <algorithm>
#include <cmath>

namespace cuexpr::plot {
namespace {

constexpr int bar_gap = 30;
constexpr int bar_width = 28;

/// A sample is in the middle of its patch of colour, so the axis is half a step longer at each end.
Axis around_samples(const Axis& axis, std::size_t count) {
  return count == 1 ? axis : axis.padded(0.5 / static_cast<double>(count - 1));
}

struct CellRun {
  std::size_t first;
  std::size_t end;
};

/// The cells whose centres are in a pixel or, if they are larger, the one at the pixel's centre.
CellRun cells_under(std::size_t pixel, std::size_t pixels, std::size_t cells) {
  if (cells <= pixels) {
    const std::size_t cell = (2 * pixel + 1) * cells / (2 * pixels);
    return {cell, cell + 1};
  }
  return {(pixel * cells + pixels / 2) / pixels, ((pixel + 1) * cells + pixels / 2) / pixels};
}

/// A pointed end on the colour bar says that values go on beyond it.
void draw_bar_point(Canvas& canvas, const Box& bar, int base, int direction, Colour colour) {
  for (int inset = 0; inset < bar.width() / 2; ++inset) {
    const int y = base + direction * inset;
    canvas.fill({bar.left + inset, y, bar.right - inset, y + 1}, colour);
  }
  const double y = base + 0.5;
  const Point tip{(bar.left + bar.right) / 2.0, y + direction * (bar.width() / 2.0 + 1)};
  canvas.draw({Stroke{{bar.left - 1.0, y}, tip, {bar.right + 1.0, y}}}, 2, ink);
}

void draw_colour_bar(Canvas& canvas, const Box& map, const Axis& scale, const Limits& limits) {
  const Box bar{map.right + bar_gap, map.top, map.right + bar_gap + bar_width, map.bottom};
  for (int y = bar.top; y < bar.bottom; ++y) {
    canvas.fill({bar.left, y, bar.right, y + 1}, palette((bar.bottom - y - 0.5) / bar.height()));
  }
  draw_border(canvas, bar);
  if (limits.cuts_high) draw_bar_point(canvas, bar, bar.top - 1, -1, palette(1));
  if (limits.cuts_low) draw_bar_point(canvas, bar, bar.bottom, 1, palette(0));
  draw_vertical_axis(canvas, bar, scale, Side::Right);
}

}  // namespace

void HeatMap::Cell::add(double value) {
  if (std::isfinite(value)) {
    ++count_;
    // A running mean, since a sum can overflow. It is exact for equal values.
    mean_ = count_ == 1 ? value : mean_ + (value / count_ - mean_ / count_);
  } else if (count_ == 0 && std::isinf(value)) {
    mean_ = value;
  }
}

HeatMap::HeatMap(const Axis& across, std::size_t columns, const Axis& upwards, std::size_t rows)
    : across_(around_samples(across, columns)),
      upwards_(around_samples(upwards, rows)),
      columns_(columns),
      rows_(rows),
      cell_columns_(std::min(columns, std::size_t{Canvas::width})),
      cell_rows_(std::min(rows, std::size_t{Canvas::height})),
      cells_(cell_columns_ * cell_rows_) {}

void HeatMap::add(std::span<const double> values) {
  while (!values.empty()) {
    Cell* column = &cells_[next_column_ * cell_columns_ / columns_ * cell_rows_];
    const std::size_t count = std::min(values.size(), rows_ - next_row_);
    for (const double value : values.first(count)) {
      column[next_row_++ * cell_rows_ / rows_].add(value);
    }
    values = values.subspan(count);
    next_column_ += next_row_ / rows_;
    next_row_ %= rows_;
  }
}

Box HeatMap::map_box(int right_margin) const {
  Box box = data_box(margin_for(upwards_), right_margin);
  // Axes of like length probably share a unit, and then a circle should be round.
  const long double aspect = across_.length() / upwards_.length();
  if (aspect < 0.6 || aspect > 2.5) return box;
  const int spare_width = std::max(0, box.width() - static_cast<int>(box.height() * aspect));
  const int spare_height = std::max(0, box.height() - static_cast<int>(box.width() / aspect));
  return {box.left + spare_width / 2, box.top + spare_height / 2, box.right - spare_width / 2,
          box.bottom - spare_height / 2};
}

Limits HeatMap::draw(Canvas& canvas, std::string_view title, const std::string& name) const {
  std::vector<double> means(cells_.size());
  for (std::size_t i = 0; i < means.size(); ++i) means[i] = cells_[i].value();
  const Limits limits = readable_limits(means, cell_rows_);
  const Axis scale = value_axis(name, limits);
  const Box box = map_box(bar_gap + bar_width + margin_for(scale));

  canvas.paint(box, [&](int x, int y) {
    const CellRun columns = cells_under(x, box.width(), cell_columns_);
    const CellRun rows = cells_under(box.height() - 1 - y, box.height(), cell_rows_);
    Cell pixel;
    for (std::size_t column = columns.first; column < columns.end; ++column) {
      for (std::size_t row = rows.first; row < rows.end; ++row) {
        pixel.add(means[column * cell_rows_ + row]);
      }
    }
    return std::isnan(pixel.value()) ? nan_grey : palette(scale.share_of(pixel.value()));
  });
  draw_frame(canvas, box, title, across_, upwards_);
  draw_colour_bar(canvas, box, scale, limits);
  return limits;
}

}  // namespace cuexpr::plot
