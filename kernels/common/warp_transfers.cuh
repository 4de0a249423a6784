// Moves rows between an interpreter's slots and mapped arrays. Nearly all is inlined, so that maps
// in a kernel's arguments are read as constants. Values are made opaque so that none is worked out
// early and held through the dispatch loop.
#pragma once

#include <cuexpr/detail/vm/mapping.hpp>
#include <cuexpr/kernels/common/machine.hpp>

#include <cuda_pipeline_primitives.h>

namespace cuexpr::detail {

template <class Layout>
using SeatIn = Seat<Layout::width, Layout::chunks>;

/// With maps, a tile's `first_row` only serves to number it.
template <class Layout>
__device__ __forceinline__ int tile_number(Int64 first_row) {
  return static_cast<int>(opaque(static_cast<UInt64>(first_row)) / Layout::rows);
}

template <class Layout>
__device__ __forceinline__ SeatIn<Layout> seat_of(const Tiling& tiling, Int64 first_row) {
  return {tiling, tile_number<Layout>(first_row), static_cast<int>(opaque(threadIdx.x))};
}

/// What a row that doesn't exist is given. Zero would send a division down its rare path.
template <class Cell>
__device__ __forceinline__ Cell filler() {
  return static_cast<Cell>(sizeof(Cell) == 4 ? bit_cast<UInt32>(1.0F) : bit_cast<UInt64>(1.0));
}

/// Whether `for_each_dealt` can find its rows, and they are adjacent along a line.
template <class Cell>
__device__ __forceinline__ bool has_plain_lines(const ArrayMap& map) {
  return map.line_axes == 0 && map.column_axes == 0 && map.column_stride == sizeof(Cell);
}

/// Calls `visit(element, cell)` for this lane's share of the warp's rows that exist. Neighbouring
/// lanes get neighbouring rows, so short, ragged and unaligned lines are moved in few accesses.
template <class Layout, class Visit>
__device__ __forceinline__ void for_each_dealt(const ArrayMap& map, const SeatIn<Layout>& seat,
                                               typename Layout::Chunk* slot, Int64 chunk_step,
                                               const Visit& visit) {
  using Cell = typename Layout::Cell;
  const Tiling& tiling = seat.tiling;
  const auto lane = static_cast<int>(opaque(threadIdx.x));
  const int column_bits = tiling.lane_bits + Layout::width / 2;  // the width is 2 or 4
  const int first_line = seat.tile_line * tiling.tile_lines;
  const int first_column = seat.tile_column * tiling.tile_columns;
  const UInt64 corner =
      map.address + first_line * map.line_stride + first_column * Int64{sizeof(Cell)};
  __syncwarp();
  CUEXPR_UNROLL
  for (int round = 0; round < Layout::width; ++round) {
    const int place = round * Layout::lanes + lane;
    const int line = (place >> column_bits) * seat.lines_in_thread();
    const int column = place & ((1 << column_bits) - 1);
    const int lines_left = tiling.lines - first_line - line;
    const int columns_left = tiling.columns - first_column - column;
    UInt64 address = corner + static_cast<UInt32>(line) * map.line_stride +
                     static_cast<UInt32>(column) * sizeof(Cell);
    Cell* const cells = reinterpret_cast<Cell*>(slot - lane) + place;
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk, address += chunk_step) {
      if ((chunk * tiling.line_step < lines_left) & (chunk * tiling.column_step < columns_left))
        visit(global_at<Cell>(address), cells + chunk * Layout::lanes * Layout::width);
    }
  }
  __syncwarp();
}

/// Calls `visit(run, cells)` for each of a thread's runs, with its first cell in the slot. A chunk
/// is one run where the lattice holds. Otherwise it is cut wherever an axis of the array ends.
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
        const Offset down = Offset::of_line(seat.tiling, map, seat.line_of(chunk));
        const Offset across = Offset::of_column(seat.tiling, map, seat.column_of(chunk) + item);
        run = {map.address + down.bytes + across.bytes, across.stride,
               min(count - item, across.room)};
      }
      visit(run, cells + item);
      item += run.count;
    }
    CUEXPR_NO_UNROLL
    for (; item < Layout::width; ++item) cells[item] = filler<typename Layout::Cell>();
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
    if (!seat.has(chunk)) continue;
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
  if (__any_sync(~0U, !lattice.is_full)) {
    Rows<Layout> rows;
    rows.fill(filler<Cell>());
    rows.write(slot);
  }
  if (has_plain_lines<Cell>(map) && !__all_sync(~0U, has_packets)) {
    for_each_dealt<Layout>(map, seat, slot, lattice.step, [](const Cell* element, Cell* cell) {
      __pipeline_memcpy_async(cell, element, sizeof(Cell));
    });
  } else if (has_packets && map.line_stride == 0 && seat.tiling.lines > 1) {
    // Every line reads the same elements, so plain loads find them in the L1 cache. Asynchronous
    // copies would bypass it, and queue at the L2.
    Rows<Layout> rows;
    rows.fill(filler<Cell>());
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      if (seat.has(chunk))
        rows.chunks[chunk] = *global_at<const typename Layout::Chunk>(lattice.address(chunk));
    }
    rows.write(slot);
  } else if (has_packets) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      if (!seat.has(chunk)) continue;
      __pipeline_memcpy_async(slot + chunk * Layout::lanes, global_at<Cell>(lattice.address(chunk)),
                              sizeof *slot);
    }
    // With one input, the 64-bit machine has too few warps to keep the memory busy.
    if constexpr (sizeof(Cell) == 8) prefetch_ahead(map, seat, lattice);
  } else if (lattice.holds && lattice.stride == 0) {
    // Lanes that copy from one address would take turns, but a load is shared.
    Rows<Layout> rows;
    Rows<Layout>::for_each([&](int chunk, int item) {
      rows.chunks[chunk].items[item] =
          seat.has(chunk) ? *global_at<const Cell>(lattice.address(chunk)) : filler<Cell>();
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
  const bool scatters = call.kind == TransferCall::Kind::Scatter;
  const auto move = [=](Run<Layout::width> run, Cell* in_slot) {
    if (scatters && run.stride == 0) run.count = 1;
    typename Layout::Chunk cells{};
    if (scatters) copy_run<Cell, Layout::width>(cells.items, in_slot, run.count);
    move_run<Layout>(run, call, cells);
    if (!scatters) copy_run<Cell, Layout::width>(in_slot, cells.items, run.count);
  };
  const SeatIn<Layout> seat = seat_of<Layout>(tiling, first_row);
  const ArrayMap& map = tiling.maps()[call.array];
  const Lattice lattice{map, seat};
  auto* const slot = Layout::slot(slots, number);
  constexpr Storage cells = Layout::cell_bytes == 4 ? Storage::Bits32 : Storage::Bits64;
  const bool stores_cells = scatters && call.storage == cells;
  const bool has_packets = lattice.template has_packets<Cell>();
  if (stores_cells && has_plain_lines<Cell>(map) && !__all_sync(~0U, has_packets)) {
    for_each_dealt<Layout>(map, seat, slot, lattice.step,
                           [](Cell* element, const Cell* cell) { *element = *cell; });
  } else if (stores_cells && has_packets) {
    Rows<Layout> rows;
    rows.read(slot);
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      if (seat.has(chunk))
        *global_at<typename Layout::Chunk>(lattice.address(chunk)) = rows.chunks[chunk];
    }
  } else if (scatters && lattice.stride == 0 && seat.column != 0) {
    // In a program that spreads, an output may have one element for each line.
  } else if (stores_cells && lattice.stride == 0 && lattice.holds) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      if (chunk < seat.lines_in_thread() && seat.has(chunk))
        *global_at<Cell>(lattice.address(chunk)) = slot[chunk * Layout::lanes].items[0];
    }
  } else {
    for_each_run<Layout>(map, seat, lattice, slot, move);
  }
}

}  // namespace cuexpr::detail
