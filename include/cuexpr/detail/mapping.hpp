// How a GPU thread finds its rows in a mapped array: one that is strided, broadcast or reduced.
//
// The rows form a table, and a warp's tile is a rectangle of it. A thread has `Chunks` runs of
// `Width` adjacent columns. A tile of one line has the chunks side by side, as in a plain array.
// In any other, the lanes fill a line before the next, and a thread's chunks lie one below another.
#pragma once

#include <cuexpr/detail/storage.hpp>

namespace cuexpr::detail {

inline constexpr int lanes_in_warp = 32;

/// A length that can divide any index below 2^63 without a division.
struct Divisor {
  Int64 length;
  UInt64 magic;
  UInt64 shift;

  [[nodiscard]] CUEXPR_INLINE Int64 into(Int64 index) const {
    const auto bits = static_cast<UInt64>(index);
#ifdef __CUDA_ARCH__
    const UInt64 high = __umul64hi(bits, magic);
#else
    const auto high = static_cast<UInt64>(static_cast<__uint128_t>(bits) * magic >> 64U);
#endif
    return static_cast<Int64>((high + bits) >> static_cast<UInt32>(shift));
  }
};

/// A digit of an index, other than the slowest.
struct alignas(16) MapAxis {
  Divisor divisor;
  Int64 stride;
};

struct alignas(16) ArrayMap {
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
struct alignas(16) Tiling {
  Int64 first_line;
  Int64 first_column;
  Int64 end_line;
  Int64 end_column;
  Divisor tiles_across;
  UInt32 lane_bits;  ///< A line of a tile has 2^lane_bits lanes.
  bool is_one_line;
  bool folds_lines;

  [[nodiscard]] CUEXPR_INLINE const ArrayMap* maps() const {
    return reinterpret_cast<const ArrayMap*>(this + 1);
  }
};

CUEXPR_INLINE int at_most(Int64 value, int most) {
  return value < most ? static_cast<int>(value) : most;
}

/// Where one thread's rows are in the table.
template <int Width, int Chunks>
struct Seat {
  CUEXPR_INLINE Seat(const Tiling& tiling, Int64 tile, int lane)
      : tile_line(tiling.tiles_across.into(tile)),
        tile_column(tile - tile_line * tiling.tiles_across.length),
        line_step(tiling.is_one_line ? 0 : 1),
        column_step(tiling.is_one_line ? lanes_in_warp * Width : 0) {
    const UInt32 bits = tiling.lane_bits;
    const int tall = tiling.is_one_line ? 1 : (lanes_in_warp * Chunks) >> bits;
    const int wide = (tiling.is_one_line ? Width * Chunks : Width) << bits;
    line = tiling.first_line + tile_line * tall + (lane >> bits) * Chunks;
    column = tiling.first_column + tile_column * wide + (lane & ((1 << bits) - 1)) * Width;
    lines_left = at_most(tiling.end_line - line, Chunks);
    columns_left = at_most(tiling.end_column - column, wide);
  }

  /// How many of a chunk's rows exist. It may be below 0 or above `Width`.
  [[nodiscard]] CUEXPR_INLINE int count(int chunk) const {
    return chunk * line_step < lines_left ? columns_left - chunk * column_step : 0;
  }

  [[nodiscard]] CUEXPR_INLINE Int64 line_of(int chunk) const { return line + chunk * line_step; }
  [[nodiscard]] CUEXPR_INLINE Int64 column_of(int chunk) const {
    return column + chunk * column_step;
  }

  Int64 tile_line;
  Int64 tile_column;
  int line_step;
  int column_step;
  Int64 line;
  Int64 column;
  int lines_left;
  int columns_left;
};

/// Removes the fastest digit from `index`, and returns it.
CUEXPR_INLINE Int64 take_digit(const MapAxis& axis, Int64& index) {
  const Int64 whole = index;
  index = axis.divisor.into(whole);
  return whole - index * axis.divisor.length;
}

/// Removes `count` digits, passing over their axes, and returns the bytes that they stand for.
CUEXPR_INLINE Int64 take_digits(const MapAxis*& axes, int count, Int64& index) {
  Int64 offset = 0;
  CUEXPR_NO_UNROLL
  for (; count > 0; --count, ++axes) offset += take_digit(*axes, index) * axes->stride;
  return offset;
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
  /// At most `Width` of the `wanted` ones, and fewer where the array's fastest axis ends.
  CUEXPR_INLINE Run(const ArrayMap& map, Int64 line, Int64 column, int wanted)
      : first(map.address), count(wanted < Width ? wanted : Width) {
    if ((map.line_axes | map.column_axes) == 0) {
      stride = map.column_stride;
      first += line * map.line_stride + column * stride;
      return;
    }
    const MapAxis* axes = map.axes();
    first += take_digits(axes, map.line_axes, line);
    first += line * map.line_stride;
    if (map.column_axes == 0) {
      stride = map.column_stride;
      first += column * stride;
      return;
    }
    const Int64 digit = take_digit(*axes, column);
    count = at_most(axes->divisor.length - digit, count);
    stride = (axes++)->stride;
    first += digit * stride;
    first += take_digits(axes, map.column_axes - 1, column);
    first += column * map.column_stride;
  }

  [[nodiscard]] CUEXPR_INLINE UInt64 address(int item) const { return first + item * stride; }

  /// Whether one access to a Packet will do.
  template <class Element>
  [[nodiscard]] CUEXPR_INLINE bool is_packet() const {
    return count == Width && stride == sizeof(Element) &&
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

  UInt64 first;
  Int64 stride;
  int count;
};

}  // namespace cuexpr::detail
