// The fixed part of a generated kernel with mapped arrays. The library holds this file as text.
#pragma once

#include <cuexpr/detail/mapping.hpp>
#include <cuexpr/detail/warp_fold.cuh>

#include "kernels/jit_frame.cuh"

namespace cuexpr::detail {

__device__ __forceinline__ const Tiling& find_tiling(const void* in_parameter, const Tiling* far) {
  const void* maps = far != nullptr ? far : in_parameter;
  asm("" : "+l"(maps));  // CUDA 13.0 crashes if it can trace both origins into a call
  return *static_cast<const Tiling*>(maps);
}

__device__ __noinline__ inline UInt64 address_at(const ArrayMap* map, Int64 line, Int64 column) {
  return Run<1>{*map, line, column, 1}.first;
}

template <int Width, int Chunks>
struct MappedTile {
  __device__ __forceinline__ MappedTile(const Tiling& tiling, int block_size)
      : tiling(tiling),
        lane(static_cast<int>(threadIdx.x % lanes_in_warp)),
        seat(tiling, Int64{blockIdx.x} * (block_size / lanes_in_warp) + threadIdx.x / lanes_in_warp,
             lane) {}

  [[nodiscard]] __device__ __forceinline__ Run<Width> first_run(int array, int chunk) const {
    return {tiling.maps()[array], seat.line_of(chunk), seat.column_of(chunk), seat.count(chunk)};
  }

  /// Calls `visit(item, address)` for a chunk's rows from `first` on, where an axis has ended.
  template <class Visit>
  __device__ __forceinline__ void for_the_rest(int array, int chunk, int first, Visit visit) const {
    if (first >= Width) return;
    CUEXPR_UNROLL
    for (int item = 1; item < Width; ++item) {
      if (item < first || item >= seat.count(chunk)) continue;
      visit(item,
            address_at(tiling.maps() + array, seat.line_of(chunk), seat.column_of(chunk) + item));
    }
  }

  template <class Element>
  __device__ __forceinline__ void load(Packet<Element, Width>& packet, int array, int chunk) const {
    const Run<Width> run = first_run(array, chunk);
    packet = run.template load<Element>();
    for_the_rest(array, chunk, run.count, [&](int item, UInt64 address) {
      packet.items[item] = *global_at<const Element>(address);
    });
  }

  template <class Element>
  __device__ __forceinline__ void store(const Packet<Element, Width>& packet, int array,
                                        int chunk) const {
    const Run<Width> run = first_run(array, chunk);
    run.store(packet);
    for_the_rest(array, chunk, run.count, [&](int item, UInt64 address) {
      *global_at<Element>(address) = packet.items[item];
    });
  }

  __device__ __forceinline__ void locate(Packet<UInt64, Width>& packet, int array,
                                         int chunk) const {
    const Run<Width> run = first_run(array, chunk);
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) packet.items[item] = run.address(item);
    for_the_rest(array, chunk, run.count,
                 [&](int item, UInt64 address) { packet.items[item] = address; });
  }

  template <int Kind, class T>
  __device__ __forceinline__ void reduce(const T (&values)[Chunks][Width], int array) const {
    using Chosen = Folder<static_cast<Fold>(Kind)>;
    fold_tile<Chosen>(tiling, tiling.maps()[array], seat, lane, [&](int chunk) {
      return [&, chunk](int item) {
        const auto cell = to_cell<UInt64>(values[chunk][item]);
        return sizeof(T) == 4 ? Chosen::widen(cell) : cell;
      };
    });
  }

  const Tiling& tiling;
  int lane;
  Seat<Width, Chunks> seat;
};

}  // namespace cuexpr::detail
