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

  /// Joins the lanes whose numbers differ in the bits from `bit` to `end`. Only the first of them
  /// gets the result, which spares the others putting their records in order.
  static __device__ __forceinline__ Record join_lanes(Record own, int bit, int end) {
    CUEXPR_NO_UNROLL
    for (; bit < end; bit *= 2) own = join(own, swapped<Even>(own, bit));
    return own;
  }

  /// As `WarpFolder::join_and_deal`, of `value(first)` and those after it.
  template <int Count, class Value>
  static __device__ __forceinline__ Record join_and_deal(const Value& value, int lane, int apart,
                                                         int first = 0) {
    if constexpr (Count == 1) {
      return value(first);
    } else {
      const Record lower = join_and_deal<Count / 2>(value, lane, apart, first);
      const Record upper = join_and_deal<Count / 2>(value, lane, apart, first + Count / 2);
      const int bit = Count / 2 * apart;
      const bool is_upper = (lane & bit) != 0;
      const Record other = swapped<Even>(is_upper ? lower : upper, bit);
      return join(is_upper ? other : lower, is_upper ? upper : other);
    }
  }

  /// As `WarpFolder::join_line`, of `chunk(0)` and those after it, for each line's first lane.
  template <int Chunks, class Chunk>
  static __device__ __forceinline__ Record join_line(const Chunk& chunk, int lane, int lanes) {
    return join_lanes(join_lanes(join_and_deal<Chunks>(chunk, lane, 1), Chunks, lanes), 1, Chunks);
  }

  /// Joins `row(0)` and those after it, of which `count` exist.
  template <int Most, class Row>
  static __device__ __forceinline__ Record join_rows(int count, const Row& row) {
    if constexpr (Record::cells == Moments::cells && !Even) {
      // Mostly all the counts are equal, and one test then does for every join.
      if (count <= 0) return Record::identity();
      bool are_even = count >= Most;
      CUEXPR_UNROLL
      for (int at = 1; at < Most; ++at) are_even = are_even && row(at).count == row(0).count;
      if (are_even) return RecordFolder<Moments, true>::join_rows<Most>(count, row);
    }
    return pairwise<Most>([&](int at) { return Even || at < count ? row(at) : Record::identity(); },
                          [](Record a, Record b) { return join(a, b); });
  }

  /// `fold_tile` for records, whose cells go to `targets` of one layout. `read(chunk, item)` gives
  /// a row's, and is asked only for rows that exist. `origin` is added to each first cell.
  template <int Width, int Chunks, class Read>
  static __device__ __forceinline__ void fold(const ArrayMap* targets,
                                              const Seat<Width, Chunks>& seat, int lane,
                                              const Read& read, Int64 origin = 0) {
    const auto store = [&](int line, int column, Record record) {
      const Int64 offset = line * targets->line_stride + column * targets->column_stride;
      CUEXPR_UNROLL
      for (int index = 0; index < Record::cells; ++index) {
        *global_at<UInt64>(targets[index].address + offset) =
            record.cell(index) + (index == 0 ? origin : 0);
      }
    };
    const Tiling& tiling = seat.tiling;
    const int lanes = tiling.lanes_across();

    if (tiling.folds_lines != 0) {
      const auto down = [&](int item) {
        const int count = seat.column + item < tiling.columns ? tiling.lines - seat.line : 0;
        return join_rows<Chunks>(count, [&](int chunk) { return read(chunk, item); });
      };
      const int kept =
          seat.tile_line * tiling.tile_lines < tiling.lines ? tiling.columns - seat.column : 0;
      if (lanes * Width <= lanes_in_warp) {
        const Record column =
            join_lanes(join_and_deal<Width>(down, lane, lanes), lanes * Width, lanes_in_warp);
        const int item = lane >> tiling.lane_bits;
        if (item < min(Width, kept)) store(seat.tile_line, seat.column + item, column);
        return;
      }
      CUEXPR_UNROLL
      for (int item = 0; item < Width; ++item) {
        const Record column = join_lanes(down(item), lanes, lanes_in_warp);
        if (lane < lanes && item < kept) store(seat.tile_line, seat.column + item, column);
      }
      return;
    }
    const auto run = [&](int chunk) {
      return join_rows<Width>(seat.count(chunk), [&](int item) { return read(chunk, item); });
    };
    const int kept = (lane & (lanes - 1)) == 0 ? tiling.lines - seat.line : 0;
    if (!tiling.is_stacked()) {
      const Record line = join_line<Chunks>(run, lane, lanes);
      if (kept > 0) store(seat.line, seat.tile_column, line);
      return;
    }
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk) {
      const Record line = join_lanes(run(chunk), 1, lanes);
      if (chunk < kept) store(seat.line + chunk, seat.tile_column, line);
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
