// What surrounds the data: a title, a border, ticks and captions.
#pragma once

#include "cli/plot/axis.hpp"
#include "cli/plot/canvas.hpp"
#include "cli/plot/limits.hpp"

#include <string>
#include <string_view>

namespace cuexpr::plot {

inline constexpr double label_size = 15;

enum class Side { Left = -1, Right = 1 };

Axis value_axis(std::string name, const Limits& limits);

/// The pixels that a vertical axis's ticks, labels and caption take beside its box.
int margin_for(const Axis& axis);
/// The box that is left for data, given the room needed at its sides.
Box data_box(int left_margin, int right_margin);

/// Where shares of the axes fall. The axes end in the middle of the border.
Point place_in(const Box& box, double across, double upwards);
int tick_column(const Box& box, const Tick& tick);
int tick_row(const Box& box, const Tick& tick);

/// Draws just outside the box.
void draw_border(Canvas& canvas, const Box& box);
void draw_vertical_axis(Canvas& canvas, const Box& box, const Axis& axis, Side side);
void draw_frame(Canvas& canvas, const Box& box, std::string_view title, const Axis& across,
                const Axis& upwards);

}  // namespace cuexpr::plot
