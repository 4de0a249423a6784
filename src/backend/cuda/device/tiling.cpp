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

constexpr int widest_bits = std::countr_zero(unsigned{detail::lanes_in_warp});

/// Chunks side by side need a lane each to be folded, and with fewer than four lanes a line's runs
/// would be shorter than two sectors of memory.
int narrowest_bits_side_by_side(TileShape shape) {
  return std::countr_zero(static_cast<unsigned>(std::max(shape.chunks, 4)));
}

Tiles tiles_of_shape(const compiler::Window& window, TileShape shape, int lane_bits,
                     bool is_stacked) {
  const int wide = (is_stacked ? shape.width : shape.width * shape.chunks) << lane_bits;
  Tiles tiles = tiles_of_size(window, shape.rows() / wide, wide);
  tiles.tiling.first_line = window.first_line;
  tiles.tiling.first_column = window.first_column;
  tiles.tiling.lane_bits = lane_bits;
  tiles.tiling.line_step = is_stacked ? 1 : 0;
  tiles.tiling.column_step = is_stacked ? 0 : shape.width << lane_bits;
  return tiles;
}

/// Beside rows that don't exist, there is a price on short runs of memory, in either direction,
/// and on partial results.
double cost_of(const Tiles& tiles, Folding folding, TileShape shape) {
  const int wide = tiles.tiling.tile_columns;
  const int tall = tiles.tiling.tile_lines;
  // Shorter folds would leave more partial results than there is room for.
  constexpr int shortest_fold = 4;
  const int fold = folding == Folding::Columns ? wide : tall;
  const std::int64_t parts = folding == Folding::Columns ? tiles.across : tiles.down;
  if (folding != Folding::None && parts > 1 && fold < shortest_fold) {
    return std::numeric_limits<double>::infinity();
  }
  auto cost = static_cast<double>(tiles.count());
  // Each of the stacked chunks needs its own shuffles.
  if (folding == Folding::Columns && tiles.tiling.is_stacked())
    cost *= 1 + 0.1 * tiles.tiling.lane_bits;
  if (tiles.across > 1) cost *= 1 + (folding == Folding::Columns ? 1.5 : 0.5) * shape.width / wide;
  if (tiles.down > 1 && folding != Folding::Columns) {
    cost *= 1 + (folding == Folding::Lines ? 1.0 : 0.5) * shape.width / tall;
  }
  return cost;
}

}  // namespace

Tiles choose_tiles(const compiler::Window& window, Folding folding, TileShape shape) {
  Tiles best;
  double least_cost = std::numeric_limits<double>::infinity();
  const auto consider = [&](int lane_bits, bool is_stacked) {
    const Tiles tiles = tiles_of_shape(window, shape, lane_bits, is_stacked);
    const double cost = cost_of(tiles, folding, shape);
    if (cost >= least_cost) return;
    least_cost = cost;
    best = tiles;
  };
  if (folding != Folding::Lines) consider(widest_bits, false);
  // Plain arrays, which only a single line can have, need tiles of one line.
  if (window.lines > 1 && folding == Folding::Columns) {
    for (int bits = widest_bits - 1; bits >= narrowest_bits_side_by_side(shape); --bits)
      consider(bits, false);
  }
  if (window.lines > 1 || folding == Folding::Lines) {
    for (int bits = widest_bits; bits >= 0; --bits) consider(bits, true);
  }
  if (folding == Folding::None) return best;
  constexpr std::int64_t tiles_ahead = 4096;  // about as many as a large GPU runs at once
  best.tiling.folds_lines = folding == Folding::Lines ? 1 : 0;
  best.tiling.lines_ahead = static_cast<int>(tiles_ahead / best.across * best.tiling.tile_lines);
  return best;
}

Tiles tiles_for_spreading(const compiler::Window& window, TileShape shape) {
  const auto bits_for = [&](int lane_columns) {
    return static_cast<int>(std::bit_width<std::uint64_t>((window.columns - 1) / lane_columns));
  };
  const int bits = bits_for(shape.width * shape.chunks);
  return bits < narrowest_bits_side_by_side(shape)
             ? tiles_of_shape(window, shape, bits_for(shape.width), true)
             : tiles_of_shape(window, shape, std::min(bits, widest_bits), false);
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

Tiles tiles_of_stencil(const compiler::Window& window, int warps) {
  constexpr int columns_of_warp = 1024;
  const auto lines = std::bit_floor<unsigned>(std::min<std::int64_t>(window.lines, warps));
  Tiles tiles = tiles_of_size(window, static_cast<int>(lines),
                              columns_of_warp * warps / static_cast<int>(lines));
  tiles.tiling.first_line = window.first_line;
  tiles.tiling.first_column = window.first_column;
  tiles.tiling.lane_bits = std::countr_zero(lines);
  return tiles;
}

Tiles tiles_of_periods(const compiler::Window& window, std::int64_t period, int depth) {
  const std::int64_t first = window.first_column / period;
  const std::int64_t last = (window.first_column + window.columns - 1) / period;
  Tiles tiles{{}, (period - 1) / depth + 1, (last - first) / detail::lanes_in_warp + 1};
  tiles.tiling.first_line = first;
  tiles.tiling.first_column = window.first_column;
  tiles.tiling.columns = static_cast<int>(window.columns);
  tiles.tiling.tile_columns = static_cast<int>(period);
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
        append(digits, detail::MapAxis{divisor_for<detail::Int64>(axis.length), axis.stride,
                                       axis.jumps() ? axis.jump.at : axis.length, axis.jump.bytes});
      }
    }
  }
}

}  // namespace cuexpr::cuda
