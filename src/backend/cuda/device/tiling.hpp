// Chooses the shape of a launch's tiles, and writes the maps by which its threads find their rows.
#pragma once

#include <cuexpr/detail/vm/mapping.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/arguments.hpp"

namespace cuexpr::cuda {

/// A thread's rows, as vm/mapping.hpp describes them.
struct TileShape {
  int width = 1;
  int chunks = 1;

  [[nodiscard]] int rows() const { return width * chunks * detail::lanes_in_warp; }
};

struct Tiles {
  detail::Tiling tiling{};
  std::int64_t down = 0;
  std::int64_t across = 0;

  [[nodiscard]] std::int64_t count() const { return down * across; }
};

/// The window has at most `most_mapped_rows`.
Tiles choose_tiles(const compiler::Window& window, compiler::Folding folding, TileShape shape);

/// Tiles that each have whole lines or, if lines are too long for that, a part of only one.
Tiles tiles_for_spreading(const compiler::Window& window, TileShape shape);

/// Tiles of this size, with only the fields that a line kernel reads.
Tiles tiles_of_size(const compiler::Window& window, int lines, int columns);

/// Each is a block of kernels/jit/stencil_frame.cuh, and has 2^lane_bits lines.
Tiles tiles_of_stencil(const compiler::Window& window, int warps);

/// For a transposed frame. The window is one line, and a tile has `depth` rows of each of a warp's
/// worth of periods. Tiles of neighbouring periods are numbered in a row.
Tiles tiles_of_periods(const compiler::Window& window, std::int64_t period, int depth);

/// The size of what `write_maps` gives: a multiple of 16.
std::size_t map_bytes(const compiler::Arguments& arguments,
                      std::span<const compiler::Argument> arrays);

void write_maps(const Tiles& tiles, const compiler::Arguments& arguments,
                std::span<const compiler::Argument> arrays, void* target);

/// All of an array's map but where its axes are.
detail::ArrayMap map_for(const compiler::Array& array, const compiler::Window& window);

}  // namespace cuexpr::cuda
