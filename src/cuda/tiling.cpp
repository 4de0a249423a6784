#include "cuda/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace cuexpr::cuda {
namespace {

using compiler::Folding;

detail::Divisor divisor_for(std::int64_t length) {
  const auto value = static_cast<std::uint64_t>(length);
  const auto shift = static_cast<std::uint64_t>(std::bit_width(value - 1));
  const auto excess = static_cast<__uint128_t>((std::uint64_t{1} << shift) - value);
  return {length, static_cast<std::uint64_t>((excess << 64U) / value) + 1, shift};
}

std::size_t inner_digits(const compiler::Axes& axes) { return axes.empty() ? 0 : axes.size() - 1; }

}  // namespace

Tiles choose_tiles(const compiler::Window& window, Folding folding, TileShape shape) {
  constexpr int widest_bits = std::countr_zero(unsigned{detail::lanes_in_warp});
  Tiles best;
  double least_cost = std::numeric_limits<double>::infinity();
  const auto consider = [&](int lane_bits, bool is_one_line) {
    const int wide = (is_one_line ? shape.width * shape.chunks : shape.width) << lane_bits;
    const int tall = shape.rows() / wide;
    const std::int64_t down = (window.lines - 1) / tall + 1;
    const std::int64_t across = (window.columns - 1) / wide + 1;
    // Beside rows that don't exist, there is a price on short runs of memory, in either direction,
    // and on partial results.
    auto cost = static_cast<double>(down) * static_cast<double>(across);
    if (across > 1) cost *= 1 + (folding == Folding::Columns ? 1.5 : 0.5) * shape.width / wide;
    if (down > 1 && folding != Folding::Columns) {
      cost *= 1 + (folding == Folding::Lines ? 1.0 : 0.5) * shape.width / tall;
    }
    // A fold must shorten its index, or the partial results would never end.
    if (cost >= least_cost || (folding == Folding::Columns && wide == 1)) return;
    least_cost = cost;
    best = {{window.first_line, window.first_column, window.first_line + window.lines,
             window.first_column + window.columns, divisor_for(across),
             static_cast<detail::UInt32>(lane_bits), is_one_line, folding == Folding::Lines},
            down,
            across};
  };
  if (folding != Folding::Lines) consider(widest_bits, true);
  // Plain arrays, which only a single line can have, need tiles of one line.
  if (window.lines == 1 && folding != Folding::Lines) return best;
  for (int lane_bits = widest_bits; lane_bits >= 0; --lane_bits) consider(lane_bits, false);
  return best;
}

std::size_t map_bytes(const compiler::Arguments& arguments,
                      std::span<const compiler::Argument> arrays) {
  if (arrays.empty()) return 0;
  std::size_t bytes = sizeof(detail::Tiling) + arrays.size() * sizeof(detail::ArrayMap);
  for (const compiler::Argument argument : arrays) {
    const compiler::Array& array = arguments.array(argument);
    bytes += (inner_digits(array.lines) + inner_digits(array.columns)) * sizeof(detail::MapAxis);
  }
  return bytes;
}

detail::ArrayMap plain_map(const compiler::Array& array) {
  return {array.address,
          array.lines.empty() ? 0 : array.lines.back().stride,
          array.columns.empty() ? 0 : array.columns.back().stride,
          0,
          0,
          0};
}

void write_maps(const Tiles& tiles, const compiler::Arguments& arguments,
                std::span<const compiler::Argument> arrays, void* target) {
  const auto append = [](std::byte*& place, const auto& record) {
    std::memcpy(place, &record, sizeof record);
    place += sizeof record;
  };
  auto* maps = static_cast<std::byte*>(target);
  append(maps, tiles.tiling);
  std::byte* digits = maps + arrays.size() * sizeof(detail::ArrayMap);
  for (const compiler::Argument argument : arrays) {
    const compiler::Array& array = arguments.array(argument);
    detail::ArrayMap map = plain_map(array);
    map.axes_offset = static_cast<detail::UInt32>(digits - maps);
    map.line_axes = static_cast<unsigned short>(inner_digits(array.lines));
    map.column_axes = static_cast<unsigned short>(inner_digits(array.columns));
    append(maps, map);
    for (const compiler::Axes* axes : {&array.lines, &array.columns}) {
      for (const compiler::Axis& axis : std::span{*axes}.first(inner_digits(*axes))) {
        append(digits, detail::MapAxis{divisor_for(axis.length), axis.stride});
      }
    }
  }
}

}  // namespace cuexpr::cuda
