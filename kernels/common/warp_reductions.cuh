// The interpreter's reductions: of a slot to partial results in memory, or to every row of each
// line in the accumulator.
#pragma once

#include <cuexpr/kernels/common/warp_fold.cuh>
#include <cuexpr/kernels/common/warp_records.cuh>
#include <cuexpr/kernels/common/warp_transfers.cuh>

namespace cuexpr::detail {

/// Makes whole cells of narrow values, and gives the identity to rows that don't exist. Those are
/// known from the seat's `is_full()` and `count(chunk)`.
template <class Layout, class AnySeat>
__device__ __forceinline__ void prepare_to_fold(Rows<Layout>& rows, const AnySeat& seat, Fold fold,
                                                bool is_narrow) {
  using Cell = typename Layout::Cell;
  if (Layout::cell_bytes == 8 && is_narrow) {
    rows.redefine();  // or nvcc would convert them first, and then choose
    Rows<Layout>::for_each([&](int chunk, int item) {
      Cell& cell = rows.chunks[chunk].items[item];
      cell = folds_reals(fold) ? Folder<Fold::AddReals>::widen(cell)
                               : Folder<Fold::AddIntegers>::widen(cell);
    });
  }
  if (!seat.is_full()) {
    const auto identity = static_cast<Cell>(identity_of(fold, Layout::cell_bytes == 4));
    Rows<Layout>::for_each([&](int chunk, int item) {
      if (item >= seat.count(chunk)) rows.chunks[chunk].items[item] = identity;
    });
  }
}

template <class Cell>
__device__ __forceinline__ auto real_of(Cell cell, bool is_narrow) {
  return sizeof(Cell) == 8 && is_narrow ? from_cell<float>(cell) : real_in(cell);
}

/// Out of line, since it would more than double the code of the reductions.
template <class Layout>
__device__ __noinline__ void reduce_to_records(const Tiling& tiling, int tile,
                                               typename Layout::Slots slots, UInt32 number,
                                               TransferCall call) {
  using Cell = typename Layout::Cell;
  const auto* rows = Layout::slot(slots, number);
  const auto real = [&](int chunk, int item) {
    return real_of(rows[chunk * Layout::lanes].items[item], call.is_narrow);
  };
  const auto integer = [&](int chunk, int item) {
    const Cell cell = rows[chunk * Layout::lanes].items[item];
    return sizeof cell == 8 && call.is_narrow ? from_cell<Int32>(cell) : integer_in(cell);
  };
  const ArrayMap* const targets = tiling.maps() + call.array;
  const auto lane = static_cast<int>(threadIdx.x);
  const SeatIn<Layout> seat{tiling, tile, lane};
  if (call.fold == Fold::PeakOfReals) return fold_peaks(targets, seat, lane, real);
  if (call.fold == Fold::PeakOfIntegers) return fold_peaks(targets, seat, lane, integer);
  fold_moments(call.fold, targets, seat, lane, real);
}

template <class Layout>
__device__ __forceinline__ void reduce_rows(const Tiling& tiling, Int64 first_row,
                                            typename Layout::Slots slots, UInt32 number,
                                            TransferCall call) {
  if (gives_record(call.fold))
    return reduce_to_records<Layout>(tiling, tile_number<Layout>(first_row), slots, number, call);
  const SeatIn<Layout> seat = seat_of<Layout>(tiling, first_row);
  // The slot may be read again, so what is folded is a copy.
  Rows<Layout> rows;
  rows.read(Layout::slot(slots, number));
  prepare_to_fold(rows, seat, call.fold, call.is_narrow);
  visit_fold(call.fold, [&](auto folder) {
    rows.redefine();  // or nvcc would widen them all before it knows the kind
    fold_tile<decltype(folder), typename Layout::Cell>(
        tiling.maps()[call.array], seat, static_cast<int>(opaque(threadIdx.x)),
        [&](int chunk) { return rows.chunks[chunk]; });
  });
}

/// Joins what each warp of the block has found for their one line, and tells every warp.
/// `join_lanes(value, end)` joins those of the lanes below `end`, a power of two.
template <class Value, class JoinLanes>
__device__ __forceinline__ Value join_warps(Value own, Value identity,
                                            const JoinLanes& join_lanes) {
  extern __shared__ uint4 shared_memory[];
  unsigned bytes = 0;
  asm volatile("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  const unsigned warps = opaque(blockDim.y);
  Value* const of_warps =
      reinterpret_cast<Value*>(reinterpret_cast<char*>(shared_memory) + bytes) - warps;
  __syncthreads();
  if (threadIdx.x == 0) of_warps[threadIdx.y] = own;
  __syncthreads();
  const int end = 2 << (31 - __clz(static_cast<int>(warps - 1)));
  const unsigned warp = threadIdx.x & (end - 1);
  return join_lanes(warp < warps ? of_warps[warp] : identity, end);
}

/// The total of each chunk's line. Chunks that lie side by side share the first.
template <class Layout>
using LineTotals = Packet<double, Layout::chunks>;

template <class Folder, class Layout>
__device__ __forceinline__ LineTotals<Layout> fold_lines(const Rows<Layout>& rows,
                                                         const Tiling& tiling) {
  using Warp = WarpFolder<Folder, typename Layout::Cell>;
  using Value = typename Warp::Value;
  Value chunks[Layout::chunks];
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk)
    chunks[chunk] = Warp::join_cells(rows.chunks[chunk]);
  if (tiling.is_stacked()) {
    Warp::join_lanes(chunks, 1, tiling.lanes_across());
  } else {
    chunks[0] =
        Warp::join_line(chunks, static_cast<int>(opaque(threadIdx.x)), tiling.lanes_across());
    if (tiling.tiles_across.length > 1) {
      chunks[0] = join_warps(chunks[0], Warp::identity(), [](Value value, int end) {
        Value values[1] = {value};
        Warp::join_lanes(values, 1, end);
        return values[0];
      });
    }
  }
  LineTotals<Layout> totals;
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk)
    totals.items[chunk] = bit_cast<double>(Warp::leave(chunks[chunk]));
  return totals;
}

/// As `fold_lines`, for a variance. It reads the slot, which leaves it the accumulator's registers.
template <class Layout>
__device__ __noinline__ LineTotals<Layout> fold_lines_to_moments(const Tiling& tiling, int tile,
                                                                 typename Layout::Slots slots,
                                                                 UInt32 number, bool is_narrow) {
  using Warp = RecordFolder<Moments>;
  const auto lane = static_cast<int>(threadIdx.x);
  const SeatIn<Layout> seat{tiling, tile, lane};
  const int lanes = tiling.lanes_across();
  const auto run = [&](int chunk) {
    const auto cells = Layout::slot(slots, number)[chunk * Layout::lanes];
    return Warp::join_rows<Layout::width>(seat.count(chunk), [&](int item) {
      return Moments::of(real_of(cells.items[item], is_narrow), Fold::Moments);
    });
  };
  const auto total_of = [&](Moments in_first_lane) {
    return __shfl_sync(~0U, SpreadCall::total_of(in_first_lane), 0, lanes);
  };
  LineTotals<Layout> totals{};
  if (tiling.is_stacked()) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk)
      totals.items[chunk] = total_of(Warp::join_lanes(run(chunk), 1, lanes));
    return totals;
  }
  Moments line = Warp::join_line<Layout::chunks>(run, lane, lanes);
  if (tiling.tiles_across.length > 1) {
    line = join_warps(line, Moments::identity(),
                      [](Moments moments, int end) { return Warp::join_lanes(moments, 1, end); });
  }
  totals.items[0] = total_of(line);
  return totals;
}

__device__ __noinline__ inline UInt64 spread_outcome(SpreadCall call, double total, int length) {
  return call.outcome(total, length);
}

/// Runs a SpreadCall. Warps that share a line join their totals in shared memory after the slots.
template <class Layout>
__device__ __forceinline__ void spread_rows(const Tile<Layout>& tile, UInt32 number,
                                            SpreadCall call, Rows<Layout>& rows) {
  const Tiling& tiling = *tile.tiling;
  LineTotals<Layout> totals;
  if (call.fold == Fold::Moments) {
    totals = fold_lines_to_moments<Layout>(tiling, tile_number<Layout>(tile.first_row), tile.slots,
                                           number, call.is_narrow);
  } else {
    rows.read(tile.slot(number));
    prepare_to_fold(rows, seat_of<Layout>(tiling, tile.first_row), call.fold, call.is_narrow);
    visit_fold<static_cast<int>(Fold::AddReals)>(call.fold, [&](auto folder) {
      rows.redefine();
      totals = fold_lines<decltype(folder)>(rows, tiling);
    });
  }
  typename Layout::Cell outcome = 0;
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    if (chunk == 0 || tiling.is_stacked()) {
      const double total = totals.items[chunk];
      outcome = call.divides ? spread_outcome(call, total, tiling.columns) : call.outcome(total, 0);
    }
    CUEXPR_UNROLL
    for (auto& cell : rows.chunks[chunk].items) cell = outcome;
  }
}

}  // namespace cuexpr::detail
