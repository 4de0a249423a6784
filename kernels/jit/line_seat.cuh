// Where one thread's rows are in a line kernel. line_frame.cuh describes the members of `Shape`.
#pragma once

#include <cuexpr/detail/vm/mapping.hpp>

namespace cuexpr::detail {

template <class Shape>
struct LineSeat {
  static constexpr int threads = Shape::members * Shape::block_lines;
  /// How many members of a line are in one warp, and how far apart their lanes are.
  static constexpr int members_in_warp =
      Shape::across ? (Shape::block_lines < lanes_in_warp ? lanes_in_warp / Shape::block_lines : 1)
                    : (Shape::members < lanes_in_warp ? Shape::members : lanes_in_warp);
  static constexpr int lanes_apart = Shape::across ? Shape::block_lines : 1;
  static constexpr int warps_in_line = Shape::members / members_in_warp;
  static constexpr bool owns_line = Shape::members == 1 && !Shape::walks;

  __device__ __forceinline__ explicit LineSeat(const Tiling& tiling)
      : tiling(tiling),
        lane(static_cast<int>(threadIdx.x % lanes_in_warp)),
        team(static_cast<int>(Shape::across ? threadIdx.x % Shape::block_lines
                                            : threadIdx.x / Shape::members)),
        member(static_cast<int>(Shape::across ? threadIdx.x / Shape::block_lines
                                              : threadIdx.x % Shape::members)) {
    const auto block = static_cast<int>(blockIdx.x);
    const int tile_line = Shape::cuts_lines ? tiling.tiles_across.into(block) : block;
    first_line =
        (tile_line * Shape::block_lines + team - team % lanes_in_warp) * Shape::thread_lines +
        team % lanes_in_warp;
    first_column = member * range();
    if (Shape::cuts_lines)
      first_column += (block - tile_line * tiling.tiles_across.length) * tiling.tile_columns;
  }

  [[nodiscard]] __device__ __forceinline__ int columns() const {
    return owns_line ? Shape::run : tiling.columns;
  }
  [[nodiscard]] __device__ __forceinline__ int range() const {
    return Shape::walks ? tiling.tile_columns / Shape::members : Shape::run;
  }
  [[nodiscard]] __device__ __forceinline__ int steps() const {
    return Shape::walks ? (max(min(count(0), range()), 0) + Shape::run - 1) / Shape::run : 1;
  }
  [[nodiscard]] __device__ __forceinline__ int column(int step) const {
    return first_column + step * Shape::run;
  }
  /// How many rows of a step exist. It may be below 0 or above `run`; between, it is `Shape::tail`.
  [[nodiscard]] __device__ __forceinline__ int count(int step) const {
    return columns() - column(step);
  }

  [[nodiscard]] __device__ __forceinline__ int line(int nth) const {
    return first_line + nth * lanes_in_warp;
  }
  [[nodiscard]] __device__ __forceinline__ bool has_line(int nth) const {
    return line(nth) < tiling.lines;
  }
  /// Past the end a thread reads the last line, since it must take part in every exchange.
  [[nodiscard]] __device__ __forceinline__ int line_to_read(int nth) const {
    return min(line(nth), tiling.lines - 1);
  }

  const Tiling& tiling;
  int lane;
  int team;
  int member;
  int first_line;
  int first_column;
};

}  // namespace cuexpr::detail
