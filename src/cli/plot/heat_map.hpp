// The plot of two ranges: a grid of values shown as colours, beside a colour bar.
#pragma once

#include "cli/plot/axis.hpp"
#include "cli/plot/canvas.hpp"
#include "cli/plot/limits.hpp"

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::plot {

/// Samples on a grid, averaged into no more cells than a picture can show.
class HeatMap {
 public:
  /// Each axis runs from its first sample to its last, and has at least one.
  HeatMap(const Axis& across, std::size_t columns, const Axis& upwards, std::size_t rows);

  /// Takes the next samples: column after column, each from the bottom up.
  void add(std::span<const double> values);
  /// `name` goes beside the colour bar. Returns the limits that it chose.
  Limits draw(Canvas& canvas, std::string_view title, const std::string& name) const;

 private:
  /// The mean of its finite samples; without any, an infinity if it has one, or NaN.
  class Cell {
   public:
    void add(double value);
    [[nodiscard]] double value() const { return mean_; }

   private:
    double mean_ = std::numeric_limits<double>::quiet_NaN();
    double count_ = 0;
  };

  [[nodiscard]] Box map_box(int right_margin) const;

  Axis across_;
  Axis upwards_;
  std::size_t columns_;
  std::size_t rows_;
  std::size_t cell_columns_;
  std::size_t cell_rows_;
  std::size_t next_column_ = 0;
  std::size_t next_row_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace cuexpr::plot
