// Folds a warp's tile along its lines or its columns, in the order of folding.hpp.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>
#include <cuexpr/detail/vm/mapping.hpp>

namespace cuexpr::detail {

__host__ __device__ constexpr int power_of_two_below(int count) {
  return count <= 2 ? 1 : 2 * power_of_two_below((count + 1) / 2);
}

/// Joins `Count` values from `value(first)` on.
template <int Count, class Value, class Join>
__device__ __forceinline__ auto pairwise(const Value& value, const Join& join, int first = 0) {
  if constexpr (Count == 1) {
    return value(first);
  } else {
    constexpr int front = power_of_two_below(Count);
    const auto lower = pairwise<front>(value, join, first);
    return join(lower, pairwise<Count - front>(value, join, first + front));
  }
}

/// A Folder for cells of 32 or 64 bits. A maximum is the same in any width, so it stays narrow.
template <class Folder, class Cell>
struct WarpFolder {
  static constexpr bool is_narrow = sizeof(Cell) == 4;
  static constexpr bool stays_narrow = is_narrow && Folder::is_maximum;
  using Value = typename UnsignedOfSize<stays_narrow ? 4 : 8>::Type;

  static __device__ __forceinline__ Value identity() {
    return static_cast<Value>(identity_of(Folder::kind, stays_narrow));
  }
  static __device__ __forceinline__ Value enter(Cell cell) {
    return is_narrow && !stays_narrow ? Folder::widen(cell) : cell;
  }
  static __device__ __forceinline__ Value join(Value a, Value b) { return Folder::join(a, b); }
  static __device__ __forceinline__ UInt64 leave(Value value) {
    return stays_narrow ? Folder::widen(value) : value;
  }

  /// Joins the cells of adjacent rows that one thread has.
  template <int Width>
  static __device__ __forceinline__ Value join_cells(const Packet<Cell, Width>& cells) {
    return pairwise<Width>([&](int item) { return enter(cells.items[item]); },
                           [](Value a, Value b) { return join(a, b); });
  }

  /// Joins each value with those of the lanes whose numbers differ in the bits from `bit` to `end`.
  template <int Count>
  static __device__ __forceinline__ void join_lanes(Value (&values)[Count], int bit, int end) {
    CUEXPR_NO_UNROLL
    for (; bit < end; bit *= 2) {
      CUEXPR_UNROLL
      for (Value& value : values) value = join(value, __shfl_xor_sync(~0U, value, bit));
    }
  }

  /// Joins each value across `Count` lanes that are `apart`, with fewer shuffles: at each round a
  /// lane hands half its values to its partner. The nth of those lanes returns the nth value.
  template <int Count>
  static __device__ __forceinline__ Value join_and_deal(Value (&values)[Count], int lane,
                                                        int apart) {
    CUEXPR_UNROLL
    for (int bit = 1; bit < Count; bit *= 2) {
      const bool is_upper = (lane & bit * apart) != 0;
      CUEXPR_UNROLL
      for (int pair = 0; pair < Count / (2 * bit); ++pair) {
        const Value lower = values[2 * pair];
        const Value upper = values[2 * pair + 1];
        values[pair] = join(is_upper ? upper : lower,
                            __shfl_xor_sync(~0U, is_upper ? lower : upper, bit * apart));
      }
    }
    return values[0];
  }

  /// Joins chunks that lie side by side: each across its line's `lanes`, and then the chunks. There
  /// are no fewer lanes than chunks.
  template <int Chunks>
  static __device__ __forceinline__ Value join_line(Value (&values)[Chunks], int lane, int lanes) {
    Value own = join_and_deal(values, lane, 1);
    CUEXPR_UNROLL
    for (int bit = Chunks; bit < lanes_in_warp; bit *= 2) {
      const Value other = __shfl_xor_sync(~0U, own, bit);
      if (bit < lanes) own = join(own, other);
    }
    CUEXPR_UNROLL
    for (int bit = 1; bit < Chunks; bit *= 2) own = join(own, __shfl_xor_sync(~0U, own, bit));
    return own;
  }
};

/// `read(chunk)` gives a Packet of this thread's cells, with the identity in rows that don't exist.
/// In `target`, the folded index counts tiles. The whole warp must call this.
template <class Folder, class Cell, int Width, int Chunks, class Read>
__device__ __forceinline__ void fold_tile(const ArrayMap& target, const Seat<Width, Chunks>& seat,
                                          int lane, const Read& read) {
  using Warp = WarpFolder<Folder, Cell>;
  using Value = typename Warp::Value;
  using Values = Packet<Value, Width>;
  const auto values_of = [&](int chunk) {
    const Packet<Cell, Width> cells = read(chunk);
    Values values;
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) values.items[item] = Warp::enter(cells.items[item]);
    return values;
  };
  const auto cell_at = [&](int line, int column) {
    return target.address + line * target.line_stride + column * target.column_stride;
  };
  const Tiling& tiling = seat.tiling;
  const int lanes_across = tiling.lanes_across();

  if (tiling.folds_lines != 0) {
    Values columns = pairwise<Chunks>(values_of, [](Values upper, const Values& lower) {
      CUEXPR_UNROLL
      for (int item = 0; item < Width; ++item) {
        upper.items[item] = Warp::join(upper.items[item], lower.items[item]);
      }
      return upper;
    });
    auto* cells = global_at<UInt64>(cell_at(seat.tile_line, seat.column));
    if (lanes_across * Width <= lanes_in_warp) {
      Value own[1] = {Warp::join_and_deal(columns.items, lane, lanes_across)};
      Warp::join_lanes(own, lanes_across * Width, lanes_in_warp);
      const int item = lane >> tiling.lane_bits;
      const bool exists = seat.tile_line * tiling.tile_lines < tiling.lines;
      if (exists && item < min(Width, tiling.columns - seat.column))
        cells[item] = Warp::leave(own[0]);
      return;
    }
    Warp::join_lanes(columns.items, lanes_across, lanes_in_warp);
    const int count = lane < lanes_across ? seat.count(0) : 0;
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) {
      if (item < count) cells[item] = Warp::leave(columns.items[item]);
    }
    return;
  }

  Value chunks[Chunks];
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Chunks; ++chunk) chunks[chunk] = Warp::join_cells(read(chunk));
  const UInt64 first = cell_at(seat.line, seat.tile_column);
  const int count = (lane & (lanes_across - 1)) == 0 ? tiling.lines - seat.line : 0;
  if (!tiling.is_stacked()) {
    const Value result = Warp::join_line(chunks, lane, lanes_across);
    if (count > 0) *global_at<UInt64>(first) = Warp::leave(result);
    return;
  }
  Warp::join_lanes(chunks, 1, lanes_across);
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Chunks; ++chunk) {
    if (chunk >= count) continue;
    *global_at<UInt64>(first + chunk * target.line_stride) = Warp::leave(chunks[chunk]);
  }
}

}  // namespace cuexpr::detail
