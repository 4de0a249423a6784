#include "backend/cpu/peaks.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "backend/cpu/instruction_set.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Window;
using detail::Peak;

/// As wide as the values, so that a vector holds as many of each.
template <class Value>
using Index = std::make_signed_t<detail::Bits<Value>>;

template <class Value, class Cell>
CUEXPR_INLINE Index<Value> first_greatest(const Cell* cells, Index<Value> count) {
  const auto value = [](Cell cell) { return detail::from_cell<Value>(cell); };
  Value greatest = std::numeric_limits<Value>::lowest();
  Index<Value> nans = 0;
#pragma omp simd reduction(max : greatest) reduction(+ : nans)
  for (Index<Value> at = 0; at < count; ++at) {
    greatest = value(cells[at]) > greatest ? value(cells[at]) : greatest;
    nans += detail::math::is_nan(value(cells[at]));
  }
  if (nans != 0) {
    const auto is_nan = [&](Cell cell) { return detail::math::is_nan(value(cell)) != 0; };
    return static_cast<Index<Value>>(std::find_if(cells, cells + count, is_nan) - cells);
  }
  Index<Value> first = count;
#pragma omp simd reduction(min : first)
  for (Index<Value> at = 0; at < count; ++at) {
    const Index<Value> place = value(cells[at]) == greatest ? at : count;
    first = place < first ? place : first;
  }
  return first < count ? first : 0;  // all may be -infinity, which is below the lowest
}

template <class Value, class Cell, class Key>
CUEXPR_INLINE void along_columns(const void* memory, const Window& tile, Peak<Key>* peaks) {
  const auto* cells = static_cast<const Cell*>(memory);
  for (std::int64_t line = 0; line < tile.lines; ++line, cells += tile.columns) {
    const auto at = first_greatest<Value>(cells, static_cast<Index<Value>>(tile.columns));
    peaks[line] = {tile.first_column + at, detail::from_cell<Value>(cells[at])};
  }
}

template <class Value, class Cell, class Key>
CUEXPR_INLINE void along_lines(const void* memory, const Window& tile, Peak<Key>* peaks) {
  constexpr std::int64_t strip = 256;
  for (std::int64_t first = 0; first < tile.columns; first += strip) {
    const Cell* const cells = static_cast<const Cell*>(memory) + first;
    const std::int64_t count = std::min(strip, tile.columns - first);
    Value greatest[strip];
    Index<Value> lines[strip];
    std::fill_n(greatest, count, Peak<Value>::identity().key);
    std::fill_n(lines, count, 0);
    for (Index<Value> line = 0; line < tile.lines; ++line) {
      const Cell* const run = cells + line * tile.columns;
#pragma omp simd
      for (std::int64_t at = 0; at < count; ++at) {
        const auto value = detail::from_cell<Value>(run[at]);
        const bool beats = Peak<Value>::beats(value, greatest[at]);
        lines[at] = beats ? line : lines[at];
        greatest[at] = beats ? value : greatest[at];
      }
    }
    for (std::int64_t at = 0; at < count; ++at)
      peaks[first + at] = {tile.first_line + lines[at], greatest[at]};
  }
}

template <class Value, class Cell, class Key>
void find_as(const void* cells, const Window& tile, compiler::Folding folding, Peak<Key>* peaks) {
  const auto loop = folding == compiler::Folding::Lines
                        ? best_version<along_lines<Value, Cell, Key>>()
                        : best_version<along_columns<Value, Cell, Key>>();
  loop(cells, tile, peaks);
}

}  // namespace

template <class Key>
void find_peaks(const void* cells, int cell_bytes, bool is_narrow, const Window& tile,
                compiler::Folding folding, Peak<Key>* peaks) {
  using Narrow = std::conditional_t<std::is_integral_v<Key>, detail::Int32, float>;
  if (!is_narrow) return find_as<Key, detail::UInt64>(cells, tile, folding, peaks);
  if (cell_bytes == 8) return find_as<Narrow, detail::UInt64>(cells, tile, folding, peaks);
  find_as<Narrow, detail::UInt32>(cells, tile, folding, peaks);
}

template void find_peaks(const void*, int, bool, const Window&, compiler::Folding, Peak<double>*);
template void find_peaks(const void*, int, bool, const Window&, compiler::Folding,
                         Peak<detail::Int64>*);

}  // namespace cuexpr::cpu
