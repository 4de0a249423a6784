// Whether a row's numbers are the sums of other rows', as far as their digits can tell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// A finite number as a cell has it.
struct Figure {
  double value = 0;
  double unit = 0;  ///< Of its last digit, or 0 if the cell holds no number.
};

using Figures = std::vector<Figure>;

/// The figure of a number that has been read from `cell`.
Figure figure_of(double value, std::string_view cell, char decimal);

/// How a row's numbers compare with the columns of some other rows. Most members count columns.
/// One in which every number is the same is left out, unless it adds up.
struct Agreement {
  std::vector<std::size_t> sums;  ///< The columns in which the row has the sum, to rounding.
  int means = 0;
  int larger = 0;             ///< The row has more than the sum.
  int smaller = 0;            ///< It has less, and not the mean.
  std::int64_t summands = 0;  ///< The most numbers other than zero in one of the sums.
  int rarity = 0;             ///< How seldom data add up so by chance: 1 for 1+2+4 = 7, 2 for more.

  [[nodiscard]] int misfits() const { return larger + smaller; }
};

class ColumnSums {
 public:
  explicit ColumnSums(std::size_t width) : columns_(width) {}

  void add(const Figures& row);
  void clear() { columns_.assign(columns_.size(), {}); }

  [[nodiscard]] Agreement compare(const Figures& row) const;
  /// Whether at least half of the row's numbers are many times as large as is usual here.
  [[nodiscard]] bool is_dwarfed_by(const Figures& row) const;

 private:
  struct Column {
    double sum = 0;
    double magnitude = 0;  // the sum of the absolute values
    double largest = 0;
    double units = 0;
    std::int64_t count = 0;
    std::int64_t summands = 0;
  };

  std::vector<Column> columns_;
};

}  // namespace cuexpr::io
