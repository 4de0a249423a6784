// Moves rows between an interpreter's slots and mapped arrays. Nearly all is inlined, so that maps
// in a kernel's arguments are read as constants. Values are made opaque so that none is worked out
// early and held through the dispatch loop.
#pragma once

#include <cuexpr/detail/vm/mapping.hpp>
#include <cuexpr/kernels/common/machine.hpp>
#include <cuexpr/kernels/common/warp_fold.cuh>

#include <cuda_pipeline_primitives.h>

namespace cuexpr::detail {

template <class Layout>
using SeatIn = Seat<Layout::width, Layout::chunks>;

/// With maps, a tile's `first_row` only serves to number it.
template <class Layout>
__device__ __forceinline__ SeatIn<Layout> seat_of(const Tiling& tiling, Int64 first_row) {
  return {tiling, static_cast<int>(opaque(static_cast<UInt64>(first_row)) / Layout::rows),
          static_cast<int>(opaque(threadIdx.x))};
}

/// Calls `visit(run, cells)` for each of a thread's runs, with its first cell in the slot. A chunk
/// is one run where the lattice holds. Otherwise each row is.
template <class Layout, class Visit>
__device__ __forceinline__ void for_each_run(const ArrayMap& map, const SeatIn<Layout>& seat,
                                             const Lattice<Layout::width, Layout::chunks>& lattice,
                                             typename Layout::Chunk* slot, const Visit& visit) {
  CUEXPR_NO_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    const int count = min(seat.count(chunk), Layout::width);
    auto* cells = slot[chunk * Layout::lanes].items;
    int item = 0;
    CUEXPR_NO_UNROLL
    while (item < count) {
      Run<Layout::width> run{lattice.address(chunk), lattice.stride, count};
      if (!lattice.holds) {
        run.first = address_at(seat.tiling, map, seat.line_of(chunk), seat.column_of(chunk) + item);
        run.count = 1;
      }
      visit(run, cells + item);
      item += run.count;
    }
    CUEXPR_NO_UNROLL
    for (; item < Layout::width; ++item) cells[item] = 0;  // as in a plain array
  }
}

/// Asks the cache for the rows that a later tile has in the same columns.
template <int Width, int Chunks>
__device__ __forceinline__ void prefetch_ahead(const ArrayMap& map, const Seat<Width, Chunks>& seat,
                                               const Lattice<Width, Chunks>& lattice) {
  const int ahead = seat.tiling.lines_ahead;
  if (ahead == 0 || map.line_axes != 0 || seat.line_of(Chunks - 1) + ahead >= seat.tiling.lines) {
    return;
  }
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Chunks; ++chunk) {
    asm volatile(
        "prefetch.global.L2 [%0];" ::"l"(lattice.address(chunk) + ahead * map.line_stride));
  }
}

/// Starts copying an array of cells to a slot.
template <class Layout>
__device__ __forceinline__ void start_gather(const ArrayMap& map, const SeatIn<Layout>& seat,
                                             typename Layout::Chunk* slot) {
  using Cell = typename Layout::Cell;
  const Lattice lattice{map, seat};
  const bool has_packets = lattice.template has_packets<Cell>();
  if (has_packets && lattice.step == 0) {
    // Every line has the same. Copies pass the first-level cache by, and would queue at the second.
    const auto cells = *global_at<const typename Layout::Chunk>(lattice.first);
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) slot[chunk * Layout::lanes] = cells;
  } else if (has_packets) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      __pipeline_memcpy_async(slot + chunk * Layout::lanes, global_at<Cell>(lattice.address(chunk)),
                              sizeof *slot);
    }
    // With one input, the 64-bit machine has too few warps to keep the memory busy.
    if constexpr (sizeof(Cell) == 8) prefetch_ahead(map, seat, lattice);
  } else if (lattice.has_repeats()) {
    // Lanes that copy from one address would take turns, but a load is shared.
    Rows<Layout> rows;
    Rows<Layout>::for_each([&](int chunk, int item) {
      rows.chunks[chunk].items[item] = *global_at<const Cell>(lattice.address(chunk));
    });
    rows.write(slot);
  } else {
    for_each_run<Layout>(map, seat, lattice, slot, [](const Run<Layout::width>& run, Cell* cells) {
      CUEXPR_UNROLL
      for (int item = 0; item < Layout::width; ++item) {
        if (item >= run.count) continue;
        __pipeline_memcpy_async(cells + item, global_at<Cell>(run.address(item)), sizeof(Cell));
      }
    });
  }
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
  const SeatIn<Layout> seat = seat_of<Layout>(tiling, first_row);
  const ArrayMap& map = tiling.maps()[call.array];
  const Lattice lattice{map, seat};
  auto* const slot = Layout::slot(slots, number);
  constexpr Storage cells = Layout::cell_bytes == 4 ? Storage::Bits32 : Storage::Bits64;
  if (call.kind != TransferCall::Kind::Scatter || call.storage != cells ||
      !lattice.template has_packets<Cell>()) {
    return for_each_run<Layout>(map, seat, lattice, slot, move);
  }
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    *global_at<typename Layout::Chunk>(lattice.address(chunk)) = slot[chunk * Layout::lanes];
  }
}

/// Out of line, since it would more than double the code of the reductions.
template <class Layout>
__device__ __noinline__ void reduce_moments(const Tiling& tiling, Int64 first_row,
                                            typename Layout::Slots slots, UInt32 number,
                                            TransferCall call) {
  const auto* rows = Layout::slot(slots, number);
  const auto read = [&](int chunk, int item) {
    const auto cell = rows[chunk * Layout::lanes].items[item];
    const bool is_narrow = Layout::cell_bytes == 4 || call.is_narrow;
    return is_narrow ? from_cell<float>(cell) : from_cell<double>(cell);
  };
  fold_moments(call.fold, tiling.maps() + call.array, seat_of<Layout>(tiling, first_row),
               static_cast<int>(threadIdx.x), read);
}

template <class Layout>
__device__ __forceinline__ void reduce_rows(const Tiling& tiling, Int64 first_row,
                                            typename Layout::Slots slots, UInt32 number,
                                            TransferCall call) {
  if constexpr (Layout::folds_moments) {
    if (gives_moments(call.fold))
      return reduce_moments<Layout>(tiling, first_row, slots, number, call);
  }
  const SeatIn<Layout> seat = seat_of<Layout>(tiling, first_row);
  using Cell = typename Layout::Cell;
  // The slot may be read again, so what is folded is a copy.
  Rows<Layout> rows;
  rows.read(Layout::slot(slots, number));
  if (Layout::cell_bytes == 8 && call.is_narrow) {
    Rows<Layout>::for_each([&](int chunk, int item) {
      Cell& cell = rows.chunks[chunk].items[item];
      cell = call.fold >= Fold::AddReals ? Folder<Fold::AddReals>::widen(cell)
                                         : Folder<Fold::AddIntegers>::widen(cell);
    });
  }
  if (!seat.is_full()) {
    const auto identity = static_cast<Cell>(identity_of(call.fold, Layout::cell_bytes == 4));
    Rows<Layout>::for_each([&](int chunk, int item) {
      if (item >= seat.count(chunk)) rows.chunks[chunk].items[item] = identity;
    });
  }
  visit_fold(call.fold, [&](auto folder) {
    rows.redefine();  // or nvcc would widen them all before it knows the kind
    fold_tile<decltype(folder), Cell>(tiling.maps()[call.array], seat,
                                      static_cast<int>(opaque(threadIdx.x)),
                                      [&](int chunk) { return rows.chunks[chunk]; });
  });
}

}  // namespace cuexpr::detail
