#include "backend/cpu/peaks.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "backend/cpu/instruction_set.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Window;
using detail::Peak;

template <class Value>
using Rank = std::make_signed_t<detail::Bits<Value>>;

/// An integer that orders values as `Peak::beats` does, with no branch for a NaN.
template <class Value, class Cell>
CUEXPR_INLINE Rank<Value> rank_of(Cell cell) {
  const auto bits = static_cast<Rank<Value>>(cell);
  if constexpr (std::is_integral_v<Value>) {
    return bits;
  } else {
    constexpr auto highest = std::numeric_limits<Rank<Value>>::max();
    constexpr auto infinity = std::bit_cast<Rank<Value>>(std::numeric_limits<Value>::infinity());
    const Rank<Value> size = bits & highest;
    return size > infinity ? highest : bits < 0 ? -size : size;
  }
}

template <class Value, class Cell>
CUEXPR_INLINE Rank<Value> first_greatest(const Cell* cells, Rank<Value> count) {
  const auto value = [](Cell cell) { return detail::from_cell<Value>(cell); };
  Value greatest = std::numeric_limits<Value>::lowest();
  Rank<Value> nans = 0;
#pragma omp simd reduction(max : greatest) reduction(+ : nans)
  for (Rank<Value> at = 0; at < count; ++at) {
    greatest = value(cells[at]) > greatest ? value(cells[at]) : greatest;
    nans += detail::math::is_nan(value(cells[at]));
  }
  if (nans != 0) {
    const auto is_nan = [&](Cell cell) { return detail::math::is_nan(value(cell)) != 0; };
    return static_cast<Rank<Value>>(std::find_if(cells, cells + count, is_nan) - cells);
  }
  Rank<Value> first = count;
#pragma omp simd reduction(min : first)
  for (Rank<Value> at = 0; at < count; ++at) {
    const Rank<Value> place = value(cells[at]) == greatest ? at : count;
    first = place < first ? place : first;
  }
  return first < count ? first : 0;  // all may be -infinity, which is below the lowest
}

template <class Value, class Cell, class Key>
CUEXPR_INLINE void along_columns(const void* memory, const Window& tile, Peak<Key>* peaks) {
  const auto* cells = static_cast<const Cell*>(memory);
  for (std::int64_t line = 0; line < tile.lines; ++line, cells += tile.columns) {
    const auto at = first_greatest<Value>(cells, static_cast<Rank<Value>>(tile.columns));
    peaks[line] = {tile.first_column + at, detail::from_cell<Value>(cells[at])};
  }
}

template <class Value, class Cell, class Key>
CUEXPR_INLINE void along_lines(const void* memory, const Window& tile, Peak<Key>* peaks) {
  constexpr std::int64_t strip = 256;
  for (std::int64_t first = 0; first < tile.columns; first += strip) {
    const Cell* const cells = static_cast<const Cell*>(memory) + first;
    const std::int64_t count = std::min(strip, tile.columns - first);
    Rank<Value> greatest[strip];
    Rank<Value> lines[strip];
    std::fill_n(greatest, count, std::numeric_limits<Rank<Value>>::min());
    std::fill_n(lines, count, 0);
    for (Rank<Value> line = 0; line < tile.lines; ++line) {
      const Cell* const run = cells + line * tile.columns;
#pragma omp simd
      for (std::int64_t at = 0; at < count; ++at) {
        const Rank<Value> rank = rank_of<Value>(run[at]);
        lines[at] = rank > greatest[at] ? line : lines[at];
        greatest[at] = rank > greatest[at] ? rank : greatest[at];
      }
    }
    for (std::int64_t at = 0; at < count; ++at) {
      peaks[first + at] = {tile.first_line + lines[at],
                           detail::from_cell<Value>(cells[lines[at] * tile.columns + at])};
    }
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
