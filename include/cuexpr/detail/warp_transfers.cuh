// Moves rows between an interpreter's slots and mapped arrays. All is inlined, so that maps in a
// kernel's arguments are read as constants. Values are made opaque so that none is worked out early
// and held through the dispatch loop.
#pragma once

#include <cuexpr/detail/machine.hpp>
#include <cuexpr/detail/mapping.hpp>
#include <cuexpr/detail/warp_fold.cuh>

#include <cuda_pipeline_primitives.h>

namespace cuexpr::detail {

template <class Layout>
using SeatIn = Seat<Layout::width, Layout::chunks>;

/// With maps, a tile's `first_row` only serves to number it.
template <class Layout>
__device__ __forceinline__ SeatIn<Layout> seat_of(const Tiling& tiling, Int64 first_row) {
  return {tiling, static_cast<Int64>(opaque(static_cast<UInt64>(first_row)) / Layout::rows),
          static_cast<int>(opaque(threadIdx.x))};
}

/// Calls `visit(run, cells)` for each of a thread's runs, with its first cell in the slot. A chunk
/// is one run, unless an axis of the array ends in it.
template <class Layout, class Visit>
__device__ __forceinline__ void for_each_run(const Tiling& tiling, UInt32 array,
                                             const SeatIn<Layout>& seat,
                                             typename Layout::Chunk* slot, const Visit& visit) {
  CUEXPR_NO_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    const int count = min(seat.count(chunk), Layout::width);
    auto* cells = slot[chunk * Layout::lanes].items;
    int item = 0;
    CUEXPR_NO_UNROLL
    while (item < count) {
      // Holding the map in registers would push the interpreter's state out of them.
      const Run<Layout::width> run{tiling.maps()[opaque(array)], seat.line_of(chunk),
                                   seat.column_of(chunk) + item, count - item};
      visit(run, cells + item);
      item += run.count;
    }
    CUEXPR_NO_UNROLL
    for (; item < Layout::width; ++item) cells[item] = 0;  // as in a plain array
  }
}

/// Starts copying an array of cells to a slot.
template <class Layout>
__device__ __forceinline__ void start_gather(const Tiling& tiling, UInt32 array,
                                             const SeatIn<Layout>& seat,
                                             typename Layout::Chunk* slot) {
  using Cell = typename Layout::Cell;
  for_each_run<Layout>(tiling, array, seat, slot, [](const Run<Layout::width>& run, Cell* cells) {
    if (run.template is_packet<Cell>()) {
      return __pipeline_memcpy_async(cells, global_at<Cell>(run.first), sizeof *slot);
    }
    CUEXPR_UNROLL
    for (int item = 0; item < Layout::width; ++item) {
      if (item >= run.count) continue;
      __pipeline_memcpy_async(cells + item, global_at<Cell>(run.address(item)), sizeof(Cell));
    }
  });
}

template <class Layout, int Kind = 0>
__device__ __forceinline__ void move_run(const Run<Layout::width>& run, TransferCall call,
                                         typename Layout::Chunk& cells) {
  constexpr auto storage = static_cast<Storage>(Kind);
  using Element = typename Codec<storage>::Element;
  if (call.storage != storage) {
    if constexpr (Kind + 1 < storage_count) move_run<Layout, Kind + 1>(run, call, cells);
    return;
  }
  if constexpr (storage != Storage::Bits64 || Layout::cell_bytes == 8) {
    Packet<Element, Layout::width> packet;
    if (call.kind == TransferCall::Kind::Gather) {
      packet = run.template load<Element>();
      CUEXPR_UNROLL
      for (int item = 0; item < Layout::width; ++item) {
        cells.items[item] =
            static_cast<typename Layout::Cell>(Codec<storage>::decode(packet.items[item]));
      }
    } else if constexpr (storage >= first_storable) {
      CUEXPR_UNROLL
      for (int item = 0; item < Layout::width; ++item) {
        packet.items[item] = Codec<storage>::encode(cells.items[item]);
      }
      run.store(packet);
    }
  }
}

template <class Cell, int Width>
__device__ __forceinline__ void copy_run(Cell* target, const Cell* source, int count) {
  if (count == Width) return copy_aligned<Packet<Cell, Width>>(target, source);
  CUEXPR_UNROLL
  for (int item = 0; item < Width - 1; ++item) {
    if (item < count) target[item] = source[item];
  }
}

template <class Layout>
__device__ __forceinline__ void move_rows(const Tiling& tiling, Int64 first_row,
                                          typename Layout::Slots slots, UInt32 number,
                                          TransferCall call) {
  using Cell = typename Layout::Cell;
  const auto move = [call](const Run<Layout::width>& run, Cell* in_slot) {
    const bool scatters = call.kind == TransferCall::Kind::Scatter;
    typename Layout::Chunk cells{};
    if (scatters) copy_run<Cell, Layout::width>(cells.items, in_slot, run.count);
    if (call.kind != TransferCall::Kind::Position) {
      move_run<Layout>(run, call, cells);
    } else if constexpr (Layout::cell_bytes == 8) {
      CUEXPR_UNROLL
      for (int item = 0; item < Layout::width; ++item) cells.items[item] = run.address(item);
    }
    if (!scatters) copy_run<Cell, Layout::width>(in_slot, cells.items, run.count);
  };
  for_each_run<Layout>(tiling, call.array, seat_of<Layout>(tiling, first_row),
                       Layout::slot(slots, number), move);
}

template <class Layout>
__device__ __forceinline__ void reduce_rows(const Tiling& tiling, Int64 first_row,
                                            typename Layout::Slots slots, UInt32 number,
                                            TransferCall call) {
  const SeatIn<Layout> seat = seat_of<Layout>(tiling, first_row);
  visit_fold(call.fold, [&](auto folder) {
    using Chosen = decltype(folder);
    // Each kind reads the rows for itself, or nvcc would widen them all first, and spill.
    const auto* slot = Layout::slot(slots, opaque(number));
    const bool widens = Layout::cell_bytes == 4 || call.is_narrow;
    fold_tile<Chosen>(tiling, tiling.maps()[call.array], seat,
                      static_cast<int>(opaque(threadIdx.x)), [&](int chunk) {
                        const typename Layout::Chunk cells = slot[chunk * Layout::lanes];
                        return [=](int item) -> UInt64 {
                          return widens ? Chosen::widen(cells.items[item]) : cells.items[item];
                        };
                      });
  });
}

}  // namespace cuexpr::detail
