// The interpreter's reductions: of a slot to partial results in memory, and of the accumulator to
// every row of its line.
#pragma once

#include <cuexpr/kernels/common/warp_fold.cuh>
#include <cuexpr/kernels/common/warp_records.cuh>
#include <cuexpr/kernels/common/warp_transfers.cuh>

namespace cuexpr::detail {

/// Makes whole cells of narrow values, and gives the identity to rows that don't exist.
template <class Layout>
__device__ __forceinline__ void prepare_to_fold(Rows<Layout>& rows, const SeatIn<Layout>& seat,
                                                Fold fold, bool is_narrow) {
  using Cell = typename Layout::Cell;
  if (Layout::cell_bytes == 8 && is_narrow) {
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

/// Out of line, since it would more than double the code of the reductions.
template <class Layout>
__device__ __noinline__ void reduce_to_records(const Tiling& tiling, Int64 first_row,
                                               typename Layout::Slots slots, UInt32 number,
                                               TransferCall call) {
  using Cell = typename Layout::Cell;
  const auto* rows = Layout::slot(slots, number);
  const bool widens = Layout::cell_bytes == 8 && call.is_narrow;
  const auto real = [&](int chunk, int item) {
    const Cell cell = rows[chunk * Layout::lanes].items[item];
    return widens ? from_cell<float>(cell) : real_in(cell);
  };
  const auto integer = [&](int chunk, int item) {
    const Cell cell = rows[chunk * Layout::lanes].items[item];
    return widens ? from_cell<Int32>(cell) : integer_in(cell);
  };
  const ArrayMap* const targets = tiling.maps() + call.array;
  const SeatIn<Layout> seat = seat_of<Layout>(tiling, first_row);
  const auto lane = static_cast<int>(threadIdx.x);
  if (call.fold == Fold::PeakOfReals) return fold_peaks(targets, seat, lane, real);
  if (call.fold == Fold::PeakOfIntegers) return fold_peaks(targets, seat, lane, integer);
  if constexpr (Layout::folds_moments) fold_moments(call.fold, targets, seat, lane, real);
}

template <class Layout>
__device__ __forceinline__ void reduce_rows(const Tiling& tiling, Int64 first_row,
                                            typename Layout::Slots slots, UInt32 number,
                                            TransferCall call) {
  if (gives_record(call.fold))
    return reduce_to_records<Layout>(tiling, first_row, slots, number, call);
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

/// Joins what each warp of the block has found for their one line, and tells every thread.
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

/// The total of each chunk's line. With a tile of one line, only the first is set.
template <class Layout>
struct LineTotals {
  double of_chunk[Layout::chunks];
};

template <class Folder, class Layout>
__device__ __forceinline__ LineTotals<Layout> fold_lines(const Rows<Layout>& rows,
                                                         const Tiling& tiling) {
  using Warp = WarpFolder<Folder, typename Layout::Cell>;
  using Value = typename Warp::Value;
  Value chunks[Layout::chunks];
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    chunks[chunk] = pairwise<Layout::width>(
        [&](int item) { return Warp::enter(rows.chunks[chunk].items[item]); },
        [](Value a, Value b) { return Warp::join(a, b); });
  }
  if (tiling.line_step != 0) {
    Warp::join_lanes(chunks, 1, 1 << tiling.lane_bits);
  } else {
    chunks[0] = Warp::join_line(chunks, static_cast<int>(opaque(threadIdx.x)));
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
    totals.of_chunk[chunk] = bit_cast<double>(Warp::leave(chunks[chunk]));
  return totals;
}

/// As `fold_lines`, for a variance. `count` is that of the first chunk, and `lane_bits` is negative
/// for a tile of one line: -1 if it has the whole line. A call can pass no more in registers.
template <class Layout, bool Even>
__device__ __noinline__ LineTotals<Layout> fold_lines_to_moments(Rows<Layout> rows, int count,
                                                                 int lane_bits) {
  using Warp = RecordFolder<Moments, Even>;
  const auto lane = static_cast<int>(threadIdx.x);
  const auto run = [&](int chunk) {
    const int left = lane_bits < 0 ? count - chunk * Layout::lanes * Layout::width : count;
    const auto row = [&](int item) {
      const double value = real_in(rows.chunks[chunk].items[item]);
      return Even || item < left ? Moments::of(value, Fold::Moments) : Moments::identity();
    };
    return pairwise<Layout::width>(row, [](Moments a, Moments b) { return Warp::join(a, b); });
  };
  LineTotals<Layout> totals{};
  if (lane_bits >= 0) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      totals.of_chunk[chunk] =
          SpreadCall::total_of(Warp::join_lanes(run(chunk), lane, 1, 1 << lane_bits));
    }
    return totals;
  }
  Moments line = Warp::template join_line<Layout::chunks>(run, lane);
  if (lane_bits < -1) {
    line = join_warps(line, Moments::identity(), [lane](Moments moments, int end) {
      return RecordFolder<Moments>::join_lanes(moments, lane, 1, end);
    });
  }
  totals.of_chunk[0] = SpreadCall::total_of(line);
  return totals;
}

__device__ __noinline__ inline UInt64 spread_outcome(SpreadCall call, double total, int length) {
  return call.outcome(total, length);
}

/// Runs a SpreadCall. A block whose warps share a line has their room to meet after its slots.
template <class Layout>
__device__ __forceinline__ void spread_rows(const SeatIn<Layout>& seat, Rows<Layout>& rows,
                                            SpreadCall call) {
  const Tiling& tiling = seat.tiling;
  prepare_to_fold(rows, seat, call.fold, call.is_narrow);
  LineTotals<Layout> totals;
  if (Layout::folds_moments && call.fold == Fold::Moments) {
    if constexpr (Layout::folds_moments) {
      const int lane_bits = tiling.line_step != 0            ? tiling.lane_bits
                            : tiling.tiles_across.length > 1 ? -2
                                                             : -1;
      // Warps that meet at a barrier must come by the same code, so they choose alike.
      totals = tiling.columns % tiling.tile_columns == 0
                   ? fold_lines_to_moments<Layout, true>(rows, seat.count(0), lane_bits)
                   : fold_lines_to_moments<Layout, false>(rows, seat.count(0), lane_bits);
    }
  } else {
    visit_fold<static_cast<int>(Fold::AddReals)>(call.fold, [&](auto folder) {
      rows.redefine();
      totals = fold_lines<decltype(folder)>(rows, tiling);
    });
  }
  typename Layout::Cell outcome = 0;
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    if (chunk == 0 || tiling.line_step != 0) {
      const double total = totals.of_chunk[chunk];
      outcome = call.divides ? spread_outcome(call, total, tiling.columns) : call.outcome(total, 0);
    }
    CUEXPR_UNROLL
    for (auto& cell : rows.chunks[chunk].items) cell = outcome;
  }
}

}  // namespace cuexpr::detail
