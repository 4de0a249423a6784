// Folds a warp's tile to records: the Moments of a variance, or the Peaks of a position.
#pragma once

#include <cuexpr/kernels/common/warp_fold.cuh>

namespace cuexpr::detail {

// The value of a cell that is no wider than it.

__device__ __forceinline__ float real_in(UInt32 cell) { return from_cell<float>(cell); }
__device__ __forceinline__ double real_in(UInt64 cell) { return from_cell<double>(cell); }
__device__ __forceinline__ Int32 integer_in(UInt32 cell) { return from_cell<Int32>(cell); }
__device__ __forceinline__ Int64 integer_in(UInt64 cell) { return from_cell<Int64>(cell); }

/// Either of those, for the Fold of this number.
template <int Which, class Cell>
__device__ __forceinline__ auto value_in(Cell cell) {
  if constexpr (folds_reals(static_cast<Fold>(Which))) {
    return real_in(cell);
  } else {
    return integer_in(cell);
  }
}

// What the lane whose number differs in `bit` has given.

template <bool Even>
__device__ __forceinline__ Moments swapped(Moments given, int bit) {
  return {Even ? given.count : __shfl_xor_sync(~0U, given.count, bit),
          __shfl_xor_sync(~0U, given.mean, bit), __shfl_xor_sync(~0U, given.squares, bit)};
}
template <bool Even, class Key, class Index>
__device__ __forceinline__ Peak<Key, Index> swapped(Peak<Key, Index> given, int bit) {
  return {__shfl_xor_sync(~0U, given.position, bit), __shfl_xor_sync(~0U, given.key, bit)};
}

/// Joins records within a warp, each with the earlier rows first. Moments are `Even` if all that
/// meet have the same count, which is then neither compared nor sent.
template <class Record, bool Even = false>
struct RecordFolder {
  static __device__ __forceinline__ Record join(Record a, Record b) {
    if constexpr (Even) {
      return Record::join(a, b, 0.5);
    } else {
      return Record::join(a, b);
    }
  }

  /// Hands `given` to the lane whose number differs in `bit`, and joins what comes back with
  /// `kept`.
  static __device__ __forceinline__ Record swap_and_join(Record kept, Record given, int lane,
                                                         int bit) {
    const Record other = swapped<Even>(given, bit);
    const bool is_upper = (lane & bit) != 0;
    return join(is_upper ? other : kept, is_upper ? kept : other);
  }

  /// Joins the lanes whose numbers differ in the bits from `bit` to `end`.
  static __device__ __forceinline__ Record join_lanes(Record own, int lane, int bit, int end) {
    CUEXPR_NO_UNROLL
    for (; bit < end; bit *= 2) own = swap_and_join(own, own, lane, bit);
    return own;
  }

  /// As `WarpFolder::join_and_deal`, of `chunk(first)` and those after it.
  template <int Count, class Chunk>
  static __device__ __forceinline__ Record join_and_deal(const Chunk& chunk, int lane,
                                                         int first = 0) {
    if constexpr (Count == 1) {
      return chunk(first);
    } else {
      const Record lower = join_and_deal<Count / 2>(chunk, lane, first);
      const Record upper = join_and_deal<Count / 2>(chunk, lane, first + Count / 2);
      const bool is_upper = (lane & Count / 2) != 0;
      return swap_and_join(is_upper ? upper : lower, is_upper ? lower : upper, lane, Count / 2);
    }
  }

  /// As `WarpFolder::join_line`, of `chunk(0)` and those after it.
  template <int Chunks, class Chunk>
  static __device__ __forceinline__ Record join_line(const Chunk& chunk, int lane) {
    const Record own = join_lanes(join_and_deal<Chunks>(chunk, lane), lane, Chunks, lanes_in_warp);
    return join_lanes(own, lane, 1, Chunks);
  }

  /// `fold_tile` for records, whose cells go to `targets` of one layout. `read(chunk, item)` gives
  /// a row's, and is asked only for rows that exist. `origin` is added to each first cell.
  template <int Width, int Chunks, class Read>
  static __device__ __forceinline__ void fold(const ArrayMap* targets,
                                              const Seat<Width, Chunks>& seat, int lane,
                                              const Read& read, Int64 origin = 0) {
    const auto row = [&](int chunk, int item) {
      return Even || item < seat.count(chunk) ? read(chunk, item) : Record::identity();
    };
    const auto join_two = [](Record a, Record b) { return join(a, b); };
    const auto store = [&](int line, int column, Record record) {
      const Int64 offset = line * targets->line_stride + column * targets->column_stride;
      CUEXPR_UNROLL
      for (int index = 0; index < Record::cells; ++index) {
        *global_at<UInt64>(targets[index].address + offset) =
            record.cell(index) + (index == 0 ? origin : 0);
      }
    };
    const Tiling& tiling = seat.tiling;
    const int lanes_across = 1 << tiling.lane_bits;

    if (tiling.folds_lines != 0) {
      CUEXPR_UNROLL
      for (int item = 0; item < Width; ++item) {
        Record column = pairwise<Chunks>([&](int chunk) { return row(chunk, item); }, join_two);
        column = join_lanes(column, lane, lanes_across, lanes_in_warp);
        if (lane < lanes_across && item < seat.count(0))
          store(seat.tile_line, seat.column + item, column);
      }
      return;
    }
    const auto run = [&](int chunk) {
      return pairwise<Width>([&](int item) { return row(chunk, item); }, join_two);
    };
    if (tiling.line_step == 0) {
      const Record line = join_line<Chunks>(run, lane);
      if (lane == 0 && seat.line < tiling.lines) store(seat.line, seat.tile_column, line);
      return;
    }
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk) {
      const Record line = join_lanes(run(chunk), lane, 1, lanes_across);
      if ((lane & (lanes_across - 1)) == 0 && seat.line + chunk < tiling.lines)
        store(seat.line + chunk, seat.tile_column, line);
    }
  }
};

// These two fold a tile whose rows are `value(chunk, item)`. The whole warp must call them.

template <int Width, int Chunks, class Value>
__device__ __forceinline__ void fold_moments(Fold fold, const ArrayMap* targets,
                                             const Seat<Width, Chunks>& seat, int lane,
                                             const Value& value) {
  if (fold == Fold::Moments && __all_sync(~0U, seat.is_full())) {
    RecordFolder<Moments, true>::fold(targets, seat, lane, [&](int chunk, int item) {
      return Moments::of(value(chunk, item), Fold::Moments);
    });
  } else {
    RecordFolder<Moments>::fold(targets, seat, lane, [&](int chunk, int item) {
      return Moments::of(value(chunk, item), fold);
    });
  }
}

template <int Width, int Chunks, class Value>
__device__ __forceinline__ void fold_peaks(const ArrayMap* targets, const Seat<Width, Chunks>& seat,
                                           int lane, const Value& value) {
  using Record = Peak<decltype(value(0, 0)), int>;
  const Tiling& tiling = seat.tiling;
  const bool folds_lines = tiling.folds_lines != 0;
  const auto read = [&](int chunk, int item) {
    return Record{folds_lines ? seat.line + chunk : seat.column_of(chunk) + item,
                  value(chunk, item)};
  };
  RecordFolder<Record>::fold(targets, seat, lane, read,
                             folds_lines ? tiling.first_line : tiling.first_column);
}

}  // namespace cuexpr::detail
