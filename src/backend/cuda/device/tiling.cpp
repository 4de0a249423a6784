#include "backend/cuda/device/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace cuexpr::cuda {
namespace {

using compiler::Folding;

template <class Index>
detail::Divisor<Index> divisor_for(Index length) {
  using Bits = detail::Bits<Index>;
  const auto value = static_cast<Bits>(length);
  const auto shift = static_cast<Bits>(std::bit_width(value - 1));
  const __uint128_t excess = (Bits{1} << shift) - value;
  return {length, static_cast<Bits>((excess << (8 * sizeof value)) / value) + 1, shift};
}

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
    // Shorter folds would leave more partial results than there is room for.
    constexpr int shortest_fold = 4;
    const int fold = folding == Folding::Columns ? wide : tall;
    const std::int64_t parts = folding == Folding::Columns ? across : down;
    if (cost >= least_cost || (folding != Folding::None && parts > 1 && fold < shortest_fold))
      return;
    least_cost = cost;
    constexpr std::int64_t tiles_ahead = 4096;  // about as many as a large GPU runs at once
    best.down = down;
    best.across = across;
    best.tiling = {.first_line = window.first_line,
                   .first_column = window.first_column,
                   .lines = static_cast<int>(window.lines),
                   .columns = static_cast<int>(window.columns),
                   .tile_lines = tall,
                   .tile_columns = wide,
                   .tiles_across = divisor_for(static_cast<int>(across)),
                   .lane_bits = lane_bits,
                   .line_step = is_one_line ? 0 : 1,
                   .column_step = is_one_line ? detail::lanes_in_warp * shape.width : 0,
                   .folds_lines = folding == Folding::Lines ? 1 : 0,
                   .lines_ahead = folding == Folding::None
                                      ? 0
                                      : static_cast<int>(tiles_ahead / across * tall)};
  };
  if (folding != Folding::Lines) consider(widest_bits, true);
  // Plain arrays, which only a single line can have, need tiles of one line.
  if (window.lines == 1 && folding != Folding::Lines) return best;
  for (int lane_bits = widest_bits; lane_bits >= 0; --lane_bits) consider(lane_bits, false);
  return best;
}

Tiles tiles_of_size(const compiler::Window& window, int lines, int columns) {
  Tiles tiles{{}, (window.lines - 1) / lines + 1, (window.columns - 1) / columns + 1};
  tiles.tiling.lines = static_cast<int>(window.lines);
  tiles.tiling.columns = static_cast<int>(window.columns);
  tiles.tiling.tile_lines = lines;
  tiles.tiling.tile_columns = columns;
  tiles.tiling.tiles_across = divisor_for(static_cast<int>(tiles.across));
  return tiles;
}

std::size_t map_bytes(const compiler::Arguments& arguments,
                      std::span<const compiler::Argument> arrays) {
  if (arrays.empty()) return 0;
  std::size_t bytes = sizeof(detail::Tiling) + arrays.size() * sizeof(detail::ArrayMap);
  for (const compiler::Argument argument : arrays) {
    const compiler::Array& array = arguments.array(argument);
    bytes += array.inner_digits() * sizeof(detail::MapAxis);
  }
  return bytes;
}

detail::ArrayMap map_for(const compiler::Array& array, const compiler::Window& window) {
  return {array.address_at(array.lines.size() > 1 ? 0 : window.first_line,
                           array.columns.size() > 1 ? 0 : window.first_column),
          array.lines.empty() ? 0 : array.lines.back().stride,
          array.columns.empty() ? 0 : array.columns.back().stride,
          0,
          static_cast<unsigned short>(compiler::inner_digits_of(array.lines)),
          static_cast<unsigned short>(compiler::inner_digits_of(array.columns))};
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
    const bool is_output = argument.kind == compiler::Argument::Kind::Output;
    detail::ArrayMap map =
        map_for(array, is_output ? arguments.window.folded(arguments.folding) : arguments.window);
    map.axes_offset = static_cast<detail::UInt32>(digits - maps);
    append(maps, map);
    for (const compiler::Axes* axes : {&array.lines, &array.columns}) {
      for (const compiler::Axis& axis : std::span{*axes}.first(compiler::inner_digits_of(*axes))) {
        append(digits, detail::MapAxis{divisor_for<detail::Int64>(axis.length), axis.stride});
      }
    }
  }
}

}  // namespace cuexpr::cuda
