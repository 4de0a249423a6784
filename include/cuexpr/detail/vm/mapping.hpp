// How a GPU thread finds its rows in a mapped array: one that is strided, broadcast or reduced.
//
// The rows form a table, and a warp's tile is a rectangle of it. A thread has `Chunks` runs of
// `Width` adjacent columns, and the lanes fill a line before the next. A thread's chunks are either
// stacked, one below another, or side by side on one line, as in a plain array.
#pragma once

#include <cuexpr/detail/ops/storage.hpp>

namespace cuexpr::detail {

/// A launch with maps has no more, so that it can count its lines and columns in 32 bits.
inline constexpr Int64 most_mapped_rows = Int64{1} << 30U;

/// A length that can divide any index without a division.
template <class Index>
struct Divisor {
  Index length;
  Bits<Index> magic;
  Bits<Index> shift;

  [[nodiscard]] CUEXPR_INLINE Index into(Index index) const {
    const auto bits = static_cast<Bits<Index>>(index);
#ifdef __CUDA_ARCH__
    const Bits<Index> high = sizeof index == 4 ? __umulhi(bits, magic) : __umul64hi(bits, magic);
#else
    const auto high = static_cast<Bits<Index>>(__uint128_t{bits} * magic >> (8 * sizeof index));
#endif
    return static_cast<Index>((high + bits) >> static_cast<UInt32>(shift));
  }
};

/// A digit of an index, other than the slowest.
struct alignas(16) MapAxis {
  Divisor<Int64> divisor;
  Int64 stride;
  Int64 jump_at;  ///< From this digit on, the elements lie `jump` bytes further. Or the length.
  Int64 jump;

  [[nodiscard]] CUEXPR_INLINE Int64 offset_of(Int64 digit) const {
    return digit * stride + (digit < jump_at ? 0 : jump);
  }
};

struct alignas(16) ArrayMap {
  /// An index that has only one digit counts from the launch's window, and any other from 0.
  UInt64 address;
  Int64 line_stride;  ///< These two are of the slowest digits.
  Int64 column_stride;
  UInt32 axes_offset;  ///< Bytes from here to the line's other digits, and then the column's.
  unsigned short line_axes;
  unsigned short column_axes;

  [[nodiscard]] CUEXPR_INLINE const MapAxis* axes() const {
    return reinterpret_cast<const MapAxis*>(reinterpret_cast<const char*>(this) + axes_offset);
  }
};

/// How a launch's tiles cover its window. The ArrayMaps follow it in memory, and then their axes.
///
/// A transposed fold cuts its one line into periods. Then `tile_columns` is their length, and
/// `first_line` the number of the first.
struct alignas(16) Tiling {
  Int64 first_line;
  Int64 first_column;
  int lines;
  int columns;
  int tile_lines;
  int tile_columns;
  Divisor<int> tiles_across;
  int lane_bits;  ///< A line of a tile has 2^lane_bits lanes.
  int line_step;  ///< These two lead from one of a thread's chunks to the next. One is 0.
  int column_step;
  int folds_lines;
  int lines_ahead;  ///< How far down the table the inputs are brought to the cache, or 0.

  [[nodiscard]] CUEXPR_INLINE bool is_stacked() const { return line_step != 0; }
  [[nodiscard]] CUEXPR_INLINE int lanes_across() const { return 1 << lane_bits; }
  [[nodiscard]] CUEXPR_INLINE const ArrayMap* maps() const {
    return reinterpret_cast<const ArrayMap*>(this + 1);
  }
};

/// Where one thread's rows are in the window.
template <int Width, int Chunks>
struct Seat {
  CUEXPR_INLINE Seat(const Tiling& tiling, int tile, int lane)
      : tiling(tiling),
        tile_line(tiling.tiles_across.into(tile)),
        tile_column(tile - tile_line * tiling.tiles_across.length),
        line(tile_line * tiling.tile_lines + (lane >> tiling.lane_bits) * lines_in_thread()),
        column(tile_column * tiling.tile_columns + (lane & (tiling.lanes_across() - 1)) * Width) {}

  [[nodiscard]] CUEXPR_INLINE int lines_in_thread() const {
    return tiling.is_stacked() ? Chunks : 1;
  }
  [[nodiscard]] CUEXPR_INLINE int line_of(int chunk) const {
    return line + chunk * tiling.line_step;
  }
  [[nodiscard]] CUEXPR_INLINE int column_of(int chunk) const {
    return column + chunk * tiling.column_step;
  }

  /// How many of a chunk's rows exist. It may be below 0 or above `Width`.
  [[nodiscard]] CUEXPR_INLINE int count(int chunk) const {
    return line_of(chunk) < tiling.lines ? tiling.columns - column_of(chunk) : 0;
  }
  [[nodiscard]] CUEXPR_INLINE bool has(int chunk) const {
    return line_of(chunk) < tiling.lines && column_of(chunk) < tiling.columns;
  }
  [[nodiscard]] CUEXPR_INLINE bool is_full() const { return count(Chunks - 1) >= Width; }

  const Tiling& tiling;
  int tile_line;
  int tile_column;
  int line;
  int column;
};

/// The bytes that an index stands for, and how it goes on from there.
struct Offset {
  CUEXPR_INLINE Offset(const MapAxis* axes, int count, Int64 last_stride, Int64 first, int index)
      : bytes(index * last_stride), stride(last_stride) {
    if (count == 0) return;
    Int64 rest = first + index;
    const auto take_digit = [&rest](const MapAxis& axis) {
      const Int64 whole = rest;
      rest = axis.divisor.into(whole);
      return whole - rest * axis.divisor.length;
    };
    const Int64 digit = take_digit(*axes);
    const Int64 end = digit < axes->jump_at ? axes->jump_at : axes->divisor.length;
    if (end - digit < room) room = static_cast<int>(end - digit);
    if (axes->divisor.length - digit < room_to_end)
      room_to_end = static_cast<int>(axes->divisor.length - digit);
    stride = axes->stride;
    bytes = axes->offset_of(digit);
    CUEXPR_NO_UNROLL
    for (int axis = 1; axis < count; ++axis) bytes += axes[axis].offset_of(take_digit(axes[axis]));
    bytes += rest * last_stride;
  }

  static CUEXPR_INLINE Offset of_line(const Tiling& tiling, const ArrayMap& map, int line) {
    return {map.axes(), map.line_axes, map.line_stride, tiling.first_line, line};
  }
  static CUEXPR_INLINE Offset of_column(const Tiling& tiling, const ArrayMap& map, int column) {
    return {map.axes() + map.line_axes, map.column_axes, map.column_stride, tiling.first_column,
            column};
  }

  Int64 bytes;
  Int64 stride;
  int room = most_mapped_rows;         ///< How many indices from this one on are `stride` apart.
  int room_to_end = most_mapped_rows;  ///< How many would be, if the axis had no jump.
};

CUEXPR_INLINE UInt64 address_at(const Tiling& tiling, const ArrayMap& map, int line, int column) {
  return map.address + Offset::of_line(tiling, map, line).bytes +
         Offset::of_column(tiling, map, column).bytes;
}

template <class T>
CUEXPR_INLINE T* global_at(UInt64 address) {
#ifdef __CUDA_ARCH__
  return static_cast<T*>(__cvta_global_to_generic(address));
#else
  return bit_cast<T*>(address);
#endif
}

/// Adjacent columns that are evenly spaced in an array.
template <int Width>
struct Run {
  UInt64 first;
  Int64 stride;
  int count;

  [[nodiscard]] CUEXPR_INLINE UInt64 address(int item) const { return first + item * stride; }

  /// Whether one access to a Packet will do.
  template <class Element>
  [[nodiscard]] CUEXPR_INLINE bool is_packet() const {
    return count >= Width && stride == sizeof(Element) &&
           first % alignof(Packet<Element, Width>) == 0;
  }

  /// Items beyond the run are zero.
  template <class Element>
  [[nodiscard]] CUEXPR_INLINE Packet<Element, Width> load() const {
    if (is_packet<Element>()) return *global_at<const Packet<Element, Width>>(first);
    Packet<Element, Width> packet{};
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) {
      if (item < count) packet.items[item] = *global_at<const Element>(address(item));
    }
    return packet;
  }

  template <class Element>
  CUEXPR_INLINE void store(const Packet<Element, Width>& packet) const {
    if (is_packet<Element>()) {
      *global_at<Packet<Element, Width>>(first) = packet;
      return;
    }
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item) {
      if (item < count) *global_at<Element>(address(item)) = packet.items[item];
    }
  }
};

/// Where all a thread's rows are in an array, if no axis of the array ends among them.
template <int Width, int Chunks>
struct Lattice {
  CUEXPR_INLINE Lattice(const ArrayMap& map, const Seat<Width, Chunks>& seat) {
    const Tiling& tiling = seat.tiling;
    const Offset down = Offset::of_line(tiling, map, seat.line);
    const Offset across = Offset::of_column(tiling, map, seat.column);
    first = map.address + down.bytes + across.bytes;
    stride = across.stride;
    step = tiling.is_stacked() ? down.stride : across.stride * tiling.column_step;
    const int columns = (Chunks - 1) * tiling.column_step + Width;
    const bool has_lines = down.room > (Chunks - 1) * tiling.line_step;
    holds = has_lines && across.room >= columns;
    holds_but_for_jump = has_lines && across.room_to_end >= columns;
    columns_to_jump = across.room;
    is_full = holds && seat.is_full();
    has_whole_chunks = is_full || (holds && tiling.columns % Width == 0);
  }

  [[nodiscard]] CUEXPR_INLINE UInt64 address(int chunk) const { return first + chunk * step; }

  /// Whether one access to a Packet will do for each chunk that exists.
  template <class Element>
  [[nodiscard]] CUEXPR_INLINE bool has_packets() const {
    return has_whole_chunks && stride == sizeof(Element) &&
           (first | step) % alignof(Packet<Element, Width>) == 0;
  }
  /// Whether each chunk is one element, repeated.
  [[nodiscard]] CUEXPR_INLINE bool has_repeats() const { return is_full && stride == 0; }

  UInt64 first;
  Int64 stride;  ///< Within a chunk.
  Int64 step;    ///< From chunk to chunk.
  int columns_to_jump;
  bool holds;
  bool holds_but_for_jump;  ///< Of the columns' first digit.
  bool is_full;
  bool has_whole_chunks;  ///< Whether each has all its rows or none.
};

}  // namespace cuexpr::detail
