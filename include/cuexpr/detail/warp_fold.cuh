// Folds a warp's tile along its lines or its columns, in the order of folding.hpp.
#pragma once

#include <cuexpr/detail/folding.hpp>
#include <cuexpr/detail/mapping.hpp>

namespace cuexpr::detail {

/// Joins `Count` values from `value(first)` on.
template <int Count, class Value, class Join>
__device__ __forceinline__ auto pairwise(const Value& value, const Join& join, int first = 0) {
  if constexpr (Count == 1) {
    return value(first);
  } else {
    const auto lower = pairwise<Count / 2>(value, join, first);
    return join(lower, pairwise<Count / 2>(value, join, first + Count / 2));
  }
}

/// Joins each value with those of the lanes whose numbers differ in the bits from `bit` to `end`.
template <class Folder, int Count>
__device__ __forceinline__ void fold_lanes(UInt64 (&values)[Count], int bit, int end) {
  CUEXPR_NO_UNROLL
  for (; bit < end; bit *= 2) {
    CUEXPR_UNROLL
    for (UInt64& value : values) value = Folder::join(value, __shfl_xor_sync(~0U, value, bit));
  }
}

/// Joins each chunk's values across the warp, and then the chunks. In the first rounds a lane hands
/// half its chunks to its partner, which saves shuffles, until it holds the one of its own number.
template <class Folder, int Chunks>
__device__ __forceinline__ UInt64 fold_line(UInt64 (&values)[Chunks], int lane) {
  CUEXPR_UNROLL
  for (int bit = 1; bit < Chunks; bit *= 2) {
    const bool is_upper = (lane & bit) != 0;
    CUEXPR_UNROLL
    for (int pair = 0; pair < Chunks / (2 * bit); ++pair) {
      const UInt64 lower = values[2 * pair];
      const UInt64 upper = values[2 * pair + 1];
      values[pair] = Folder::join(is_upper ? upper : lower,
                                  __shfl_xor_sync(~0U, is_upper ? lower : upper, bit));
    }
  }
  UInt64 own[1] = {values[0]};
  fold_lanes<Folder>(own, Chunks, lanes_in_warp);
  fold_lanes<Folder>(own, 1, Chunks);
  return own[0];
}

/// `read(chunk)(item)` gives the 64-bit value of one of this thread's rows. In `target`, the folded
/// index counts tiles. The whole warp must call this.
template <class Folder, int Width, int Chunks, class Read>
__device__ __forceinline__ void fold_tile(const Tiling& tiling, const ArrayMap& target,
                                          const Seat<Width, Chunks>& seat, int lane,
                                          const Read& read) {
  using Values = Packet<UInt64, Width>;
  const auto values_of = [&](int chunk) {
    const auto cell = read(chunk);
    Values values;
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) {
      values.items[item] = item < seat.count(chunk) ? cell(item) : Folder::identity();
    }
    return values;
  };
  const auto write = [&](Int64 line, Int64 column, UInt64 result) {
    *global_at<UInt64>(target.address + line * target.line_stride + column * target.column_stride) =
        result;
  };
  const int lanes_across = 1 << tiling.lane_bits;

  if (tiling.folds_lines) {
    Values columns = pairwise<Chunks>(values_of, [](Values upper, const Values& lower) {
      CUEXPR_UNROLL
      for (int item = 0; item < Width; ++item) {
        upper.items[item] = Folder::join(upper.items[item], lower.items[item]);
      }
      return upper;
    });
    fold_lanes<Folder>(columns.items, lanes_across, lanes_in_warp);
    const int count = lane < lanes_across ? seat.count(0) : 0;
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) {
      if (item < count) write(seat.tile_line, seat.column + item, columns.items[item]);
    }
    return;
  }

  UInt64 chunks[Chunks];
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Chunks; ++chunk) {
    const Values values = values_of(chunk);
    chunks[chunk] = pairwise<Width>([&](int item) { return values.items[item]; },
                                    [](UInt64 a, UInt64 b) { return Folder::join(a, b); });
  }
  if (tiling.is_one_line) {
    const UInt64 result = fold_line<Folder>(chunks, lane);
    if (lane == 0 && seat.lines_left > 0) write(seat.line, seat.tile_column, result);
    return;
  }
  fold_lanes<Folder>(chunks, 1, lanes_across);
  const int count = (lane & (lanes_across - 1)) == 0 ? seat.lines_left : 0;
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Chunks; ++chunk) {
    if (chunk < count) write(seat.line + chunk, seat.tile_column, chunks[chunk]);
  }
}

}  // namespace cuexpr::detail
