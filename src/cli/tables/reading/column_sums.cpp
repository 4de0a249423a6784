#include "cli/tables/reading/column_sums.hpp"

#include <algorithm>
#include <cmath>

namespace cuexpr::io {
namespace {

// Zeros at the end don't count, since round numbers often add up by chance.
bool has_three_digits(const Figure& figure) {
  double digits = std::round(std::abs(figure.value) / figure.unit);
  while (digits >= 100 && std::fmod(digits, 10) == 0) digits /= 10;
  return digits >= 100;
}

}  // namespace

Figure figure_of(double value, std::string_view cell, char decimal) {
  constexpr std::size_t most_decimals = 20;
  if (!std::isfinite(value)) return {};
  Figure figure{value, 1};
  const std::size_t mark = cell.find(decimal);
  if (mark == std::string_view::npos) return figure;
  for (const char letter : cell.substr(mark + 1, most_decimals)) {
    if (letter < '0' || letter > '9') break;
    figure.unit *= 0.1;
  }
  return figure;
}

void ColumnSums::add(const Figures& row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i].unit == 0) continue;
    Column& column = columns_[i];
    const double magnitude = std::abs(row[i].value);
    column.sum += row[i].value;
    column.magnitude += magnitude;
    column.largest = std::max(column.largest, magnitude);
    column.units += row[i].unit;
    ++column.count;
    column.summands += magnitude > 0 ? 1 : 0;
  }
}

Agreement ColumnSums::compare(const Figures& row) const {
  Agreement agreement;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const auto& [value, unit] = row[i];
    const Column& column = columns_[i];
    if (unit == 0 || column.count == 0) continue;
    const double size = std::abs(value);
    const auto count = static_cast<double>(column.count);
    const double noise = 1e-9 * column.magnitude;
    // Each number may be off by half a unit. Small whole numbers would then match almost anything.
    const double rounding = std::min((unit + column.units) / 2, size / 10) + noise;
    const double miss = std::abs(value - column.sum);

    if (miss <= rounding && column.summands > 0) {
      agreement.sums.push_back(i);
      agreement.summands = std::max(agreement.summands, column.summands);
      const bool is_exact = miss <= noise;
      // Each power of two is nearly the sum of those before it.
      if (size <= column.largest || (!is_exact && size == 2 * column.largest)) continue;
      agreement.rarity += has_three_digits(row[i]) && miss <= size / 100 ? 2 : is_exact ? 1 : 0;
    } else if (std::abs(value - column.sum / count) <= std::min(unit, size / 10) + noise / count) {
      agreement.means += size != column.largest ? 1 : 0;
    } else {
      ++(size > std::abs(column.sum) ? agreement.larger : agreement.smaller);
    }
  }
  return agreement;
}

bool ColumnSums::is_dwarfed_by(const Figures& row) const {
  int balance = 0;
  bool has_numbers = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Column& column = columns_[i];
    if (row[i].value == 0 || column.count == 0) continue;
    const double usual = column.magnitude / static_cast<double>(column.count);
    balance += std::abs(row[i].value) > 10 * usual ? 1 : -1;
    has_numbers = true;
  }
  return has_numbers && balance >= 0;
}

}  // namespace cuexpr::io
