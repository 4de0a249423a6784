// The fixed part of a generated kernel over rolled views. The library holds this file as text.
//
// A warp walks along part of one line, in stretches within which each array is dense or constant.
// Each lane finds where one array is, so a row costs only its loads, however many neighbours it
// has.
#pragma once

#include <cuexpr/detail/vm/mapping.hpp>

#include <cuexpr/kernels/jit/frame.cuh>

namespace cuexpr::detail {

/// The warps of a block take `tile_lines` adjacent lines, so that the cache serves the neighbours.
template <int Chunks, int Arrays>
class StencilWalk {
 public:
  __device__ __forceinline__ StencilWalk(const Tiling& tiling, int block_size)
      : tiling_(tiling), lane_(static_cast<int>(threadIdx.x % lanes_in_warp)) {
    const int tile = static_cast<int>(blockIdx.x);
    const int warp = static_cast<int>(threadIdx.x / lanes_in_warp);
    const int tile_line = tiling.tiles_across.into(tile);
    const int run = (tiling.tile_columns << tiling.lane_bits) / (block_size / lanes_in_warp);
    line_ = tile_line * tiling.tile_lines + (warp & (tiling.tile_lines - 1));
    end_ = (tile - tile_line * tiling.tiles_across.length) * tiling.tile_columns +
           (warp >> tiling.lane_bits) * run;
    last_ = line_ < tiling.lines ? min(end_ + run, tiling.columns) : 0;
    column_ = end_;
  }

  /// Moves on to further rows, if there are any.
  __device__ __forceinline__ bool next() {
    column_ += step;
    if (column_ < end_) return true;
    if (end_ >= last_) return false;
    start_stretch();
    return true;
  }

  template <int Kind>
  __device__ __forceinline__ void load(Elements<Kind, 1> (&chunks)[Chunks], int array) const {
    using Element = typename CodecOf<Kind>::Element;
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk)
      chunks[chunk].packet.items[0] = has(chunk) ? *at<const Element>(array, chunk) : Element{};
  }

  /// For an array that is the same throughout a stretch.
  template <int Kind>
  __device__ __forceinline__ void load_repeated(Elements<Kind, 1> (&chunks)[Chunks],
                                                int array) const {
    const auto element = *global_at<const typename CodecOf<Kind>::Element>(addresses_[array]);
    CUEXPR_UNROLL
    for (auto& chunk : chunks) chunk.packet.items[0] = element;
  }

  template <int Kind>
  __device__ __forceinline__ void store(const Elements<Kind, 1> (&chunks)[Chunks],
                                        int array) const {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk) {
      if (has(chunk))
        *at<typename CodecOf<Kind>::Element>(array, chunk) = chunks[chunk].packet.items[0];
    }
  }

 private:
  static constexpr int step = Chunks * lanes_in_warp;
  static constexpr unsigned all_lanes = 0xffffffffU;

  __device__ __forceinline__ void start_stretch() {
    start_ = end_;
    column_ = start_ & -step;  // so that accesses are as aligned as the line is
    int room = last_ - start_;
    CUEXPR_UNROLL
    for (int first = 0; first < Arrays; first += lanes_in_warp) {
      const ArrayMap& map = tiling_.maps()[min(first + lane_, Arrays - 1)];
      const Offset across = Offset::of_column(tiling_, map, start_);
      const UInt64 address =
          map.address + Offset::of_line(tiling_, map, line_).bytes + across.bytes;
      room = min(room, across.room);
      CUEXPR_UNROLL
      for (int lane = 0; lane < lanes_in_warp && first + lane < Arrays; ++lane)
        addresses_[first + lane] = __shfl_sync(all_lanes, address, lane);
    }
    CUEXPR_UNROLL
    for (int lanes = 1; lanes < lanes_in_warp; lanes *= 2)
      room = min(room, __shfl_xor_sync(all_lanes, room, lanes));
    end_ = start_ + room;
  }

  /// From the start of the stretch.
  [[nodiscard]] __device__ __forceinline__ int distance(int chunk) const {
    return column_ - start_ + lane_ + chunk * lanes_in_warp;
  }
  [[nodiscard]] __device__ __forceinline__ bool has(int chunk) const {
    return static_cast<unsigned>(distance(chunk)) < static_cast<unsigned>(end_ - start_);
  }
  template <class Element>
  [[nodiscard]] __device__ __forceinline__ Element* at(int array, int chunk) const {
    return global_at<Element>(addresses_[array]) + distance(0) + chunk * lanes_in_warp;
  }

  const Tiling& tiling_;
  int lane_;
  int line_;
  int last_;       // the end of the warp's columns
  int start_ = 0;  // these two are of the stretch
  int end_;
  int column_;  // of the first lane's first row
  UInt64 addresses_[Arrays];
};

}  // namespace cuexpr::detail
