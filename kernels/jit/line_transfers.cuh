// Moves rows between arrays and the registers of a line kernel, in the ways of line_access.hpp.
#pragma once

#include <cuexpr/kernels/jit/frame.cuh>
#include <cuexpr/kernels/jit/line_access.hpp>
#include <cuexpr/kernels/jit/line_seat.cuh>

namespace cuexpr::detail {

/// The warp's shared memory, in which one array after another is dealt out. Two packets lie before
/// it. Only a cluster's blocks may need more than static memory, whose addresses cost less.
template <class Shape>
__device__ __forceinline__ char* dealing_memory() {
  using Room = uint4[Shape::dealing_room / packet_bytes];
  const unsigned warp = threadIdx.x / lanes_in_warp;
  if constexpr (Shape::cluster > 1) {
    extern __shared__ Room dynamic_rooms[];
    return reinterpret_cast<char*>(dynamic_rooms[warp] + 2);
  } else {
    __shared__ Room rooms[LineSeat<Shape>::threads / lanes_in_warp];
    return reinterpret_cast<char*>(rooms[warp] + 2);
  }
}

template <bool Stores, class Held>
__device__ __forceinline__ void move(Held& held, void* memory) {
  if constexpr (Stores) {
    *static_cast<Held*>(memory) = held;
  } else {
    held = *static_cast<const Held*>(memory);
  }
}

/// A thread's elements of the array whose map is number `Index`.
template <class Shape, int Index, int How, int Bytes, int LineDigits, int ColumnDigits>
class LineArray {
 public:
  using Seat = LineSeat<Shape>;
  using Element = typename UnsignedOfSize<Bytes>::Type;

  __device__ __forceinline__ explicit LineArray(const Seat& seat) : seat_(seat) {}

  template <int Kind, class T>
  [[nodiscard]] __device__ __forceinline__ T get(int nth, int item) const {
    using Codec = CodecOf<Kind>;
    return from_cell<T>(Codec::decode(static_cast<typename Codec::Element>(own_[nth][item % run])));
  }
  template <int Kind, class T>
  __device__ __forceinline__ void set(int nth, int item, T value) {
    own_[nth][item % run] = CodecOf<Kind>::encode(to_cell<UInt64>(value));
  }

  /// Starts the loads. Those of all arrays should be in flight before any is dealt.
  __device__ __forceinline__ void fetch(int step) {
    if constexpr (is_dealt) {
      for_each_carried(
          [](auto& held, void* global, void* /*shared*/) { move<false>(held, global); });
    } else {
      CUEXPR_UNROLL
      for (int nth = 0; nth < lines; ++nth)
        move_directly<false>(nth, seat_.line_to_read(nth), step);
    }
  }

  __device__ __forceinline__ void deal() {
    if constexpr (is_dealt) {
      __syncwarp();
      for_each_carried(
          [](auto& held, void* /*global*/, void* shared) { move<true>(held, shared); });
      __syncwarp();
      move_dealt<false>();
    }
  }

  __device__ __forceinline__ void store(int step) {
    if constexpr (is_dealt) {
      __syncwarp();
      move_dealt<true>();
      __syncwarp();
      if (access == Access::InTurn && !seat_.has_line(0)) return;
      for_each_carried([](auto& held, void* global, void* shared) {
        move<false>(held, shared);
        move<true>(held, global);
      });
    } else if (access != Access::PerLine || seat_.first_column == 0) {
      CUEXPR_UNROLL
      for (int nth = 0; nth < lines; ++nth) {
        if (seat_.has_line(nth)) move_directly<true>(nth, seat_.line(nth), step);
      }
    }
  }

 private:
  static constexpr auto access = static_cast<Access>(How);
  static constexpr bool is_dealt = access >= Access::InTurn;
  static constexpr bool is_adjacent = access == Access::OwnAdjacent || access >= Access::Packed;
  static constexpr int lines = Shape::thread_lines;
  static constexpr int run = access == Access::PerLine ? 1 : Shape::run;
  static constexpr int in_packet = packet_bytes / sizeof(Element);
  using Elements = Packet<Element, in_packet>;
  /// Runs of this size would start in few banks, so a packet is left free after every eight.
  static constexpr int gap = run * Bytes % 32 == 0 ? packet_bytes : 0;
  static constexpr int between_gaps = 8 * packet_bytes;
  /// What a lane carries between global and shared memory in one access, and how often.
  using Carried = Packet<Element, access == Access::InTurn ? 1 : in_packet>;
  static constexpr int rounds = (lines * run * Bytes + sizeof(Carried) - 1) / sizeof(Carried);

  /// The bytes that a warp deals out are counted from `origin`, which a packed array has on a
  /// packet's edge. Those from `first` to before `end` are this warp's, or in a spread array this
  /// line's.
  struct Segment {
    UInt64 origin;
    int first;
    int end;
  };

  [[nodiscard]] __device__ __forceinline__ UInt64 address_of(int line, int column) const {
    const ArrayMap& map = seat_.tiling.maps()[Index];
    const UInt64 start =
        map.address + Offset{map.axes(), LineDigits, map.line_stride, 0, line}.bytes;
    if (access == Access::PerLine) return start;
    if (is_adjacent) return start + Int64{column} * Bytes;
    return start +
           Offset{map.axes() + LineDigits, ColumnDigits, map.column_stride, 0, column}.bytes;
  }

  /// A run has all its rows, or those of the tail, or none.
  static __device__ __forceinline__ bool exists(int item, int count) {
    return item < Shape::tail ? count > 0 : count >= run;
  }

  template <bool Stores>
  __device__ __forceinline__ void move_packet(int nth, int item, void* memory) {
    Elements packet;
    if (Stores) memcpy(&packet, &own_[nth][item], sizeof packet);
    move<Stores>(packet, memory);
    if (!Stores) memcpy(&own_[nth][item], &packet, sizeof packet);
  }

  template <bool Stores>
  __device__ __forceinline__ void move_directly(int nth, int line, int step) {
    const int column = seat_.column(step);
    const int count = access == Access::PerLine ? run : seat_.count(step);
    const UInt64 first = address_of(line, column);
    if constexpr (is_adjacent && run % in_packet == 0) {
      if (count >= run && first % packet_bytes == 0) {
        CUEXPR_UNROLL
        for (int item = 0; item < run; item += in_packet)
          move_packet<Stores>(nth, item, global_at<char>(first) + item * Bytes);
        return;
      }
    }
    const Int64 stride = is_adjacent ? Bytes : seat_.tiling.maps()[Index].column_stride;
    CUEXPR_UNROLL
    for (int item = 0; item < run; ++item) {
      const UInt64 address =
          ColumnDigits == 0 ? first + item * stride : address_of(line, column + item);
      if (exists(item, count)) move<Stores>(own_[nth][item], global_at<char>(address));
    }
  }

  [[nodiscard]] __device__ __forceinline__ int member_in_warp() const {
    return seat_.lane % Seat::members_in_warp;
  }
  [[nodiscard]] __device__ __forceinline__ int team_in_warp() const {
    return seat_.lane / Seat::members_in_warp;
  }
  /// The first column that the warp has of its lines.
  [[nodiscard]] __device__ __forceinline__ int warp_column() const {
    return seat_.column(0) - member_in_warp() * run;
  }

  static __device__ __forceinline__ char* shared_at(int byte) {
    return dealing_memory<Shape>() + byte + (byte >> 7) * gap;
  }

  [[nodiscard]] __device__ __forceinline__ Segment segment() const {
    const int bytes =
        max(min(seat_.columns() - warp_column(), Seat::members_in_warp * run), 0) * Bytes;
    if (access == Access::InTurn) {
      const int first = team_in_warp() * Seat::members_in_warp * run * Bytes;
      return {0, first, first + bytes};
    }
    const int line = seat_.line(0) - team_in_warp();
    const int count =
        max(min(seat_.tiling.lines - line, lines * lanes_in_warp / Seat::members_in_warp), 0);
    const UInt64 address = address_of(line, warp_column());
    const int ahead =
        access == Access::Aligned ? 0 : static_cast<int>((0 - address) % packet_bytes);
    return {address + ahead, -ahead, count * bytes - ahead};
  }

  /// Calls `visit(held, global, shared)` for all that this lane carries.
  template <class Visit>
  __device__ __forceinline__ void for_each_carried(const Visit& visit) {
    const Segment segment = this->segment();
    CUEXPR_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if constexpr (access == Access::InTurn) {
        const int column = round * Seat::members_in_warp + member_in_warp();
        const int byte = segment.first + column * Bytes;
        if (byte >= segment.end) continue;
        visit(carried_[round],
              global_at<char>(address_of(seat_.line_to_read(0), warp_column() + column)),
              shared_at(byte));
      } else {
        const int lane_byte = seat_.lane * packet_bytes;
        const int round_byte = round * lanes_in_warp * packet_bytes;
        if (lane_byte + round_byte + packet_bytes > segment.end) continue;
        visit(carried_[round], global_at<char>(segment.origin) + lane_byte + round_byte,
              shared_at(lane_byte) + round_byte + round_byte / between_gaps * gap);
      }
    }
    if constexpr (access == Access::Packed) {
      // Half the lanes take the elements before the first whole packet, and half those after the
      // last.
      const int nth = seat_.lane % packet_bytes * Bytes;
      const bool is_before = seat_.lane < packet_bytes;
      const int byte =
          nth + (is_before ? segment.first : max(segment.end, 0) / packet_bytes * packet_bytes);
      if (byte < (is_before ? min(segment.end, 0) : segment.end))
        visit(edge_, global_at<char>(segment.origin) + byte, shared_at(byte));
    }
  }

  /// Between shared memory and the rows that this thread owns.
  template <bool Stores>
  __device__ __forceinline__ void move_dealt() {
    const int count = seat_.count(0);
    // A member past the line's end takes its warp's first rows, since stale bytes may be slow to
    // compute with.
    const int column = count > 0 ? member_in_warp() * run : 0;
    constexpr int items = access == Access::Aligned ? in_packet : 1;
    CUEXPR_UNROLL
    for (int nth = 0; nth < lines; ++nth) {
      const int before =
          access == Access::InTurn ? 0 : (nth * lanes_in_warp + team_in_warp()) * seat_.columns();
      const int byte = segment().first + (before + column) * Bytes;
      char* const start = shared_at(byte);
      const int to_gap = between_gaps - (byte & (between_gaps - 1));
      CUEXPR_UNROLL
      for (int item = 0; item < run; item += items) {
        if (Stores && !exists(item, count)) continue;
        const int offset = item * Bytes;
        char* const memory = (offset % between_gaps < to_gap ? start : start + gap) + offset +
                             offset / between_gaps * gap;
        if constexpr (access == Access::Aligned) {
          move_packet<Stores>(nth, item, memory);
        } else {
          move<Stores>(own_[nth][item], memory);
        }
      }
    }
  }

  const Seat& seat_;
  Element own_[lines][run] = {};
  Carried carried_[is_dealt ? rounds : 1];
  Element edge_;
};

}  // namespace cuexpr::detail
