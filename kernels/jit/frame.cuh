// The fixed part of a generated kernel. The library holds this file as text, for NVRTC.
#pragma once

#include <cuexpr/detail/ops/fast_math.hpp>
#include <cuexpr/detail/ops/functions.hpp>
#include <cuexpr/detail/ops/storage.hpp>

namespace cuexpr::detail {

template <int Kind>
using CodecOf = Codec<static_cast<Storage>(Kind)>;

template <int Kind, class T>
__device__ __forceinline__ T look_up_as(Int32 position, UInt64 table) {
  return from_cell<T>(look_up<static_cast<Storage>(Kind)>(table, position));
}

/// `Width` adjacent elements of an array.
template <int Kind, int Width>
struct Elements {
  using Items = Packet<typename CodecOf<Kind>::Element, Width>;
  Items packet;

  static __device__ __forceinline__ Items* at(UInt64 address, Int64 row) {
    auto* array = static_cast<typename CodecOf<Kind>::Element*>(__cvta_global_to_generic(address));
    return reinterpret_cast<Items*>(array + row);
  }
  __device__ __forceinline__ void load(UInt64 address, Int64 row) { packet = *at(address, row); }
  /// Needs no alignment. Items from `count` on are zero.
  __device__ __forceinline__ void load_first(int count, UInt64 address) {
    CUEXPR_UNROLL
    for (int item = 0; item < Width; ++item)
      packet.items[item] = item < count ? Elements<Kind, 1>::at(address, item)->items[0] : 0;
  }
  __device__ __forceinline__ void store(UInt64 address, Int64 row) const {
    *at(address, row) = packet;
  }

  template <class T>
  __device__ __forceinline__ T get(int item) const {
    return from_cell<T>(CodecOf<Kind>::decode(packet.items[item]));
  }
  template <class T>
  __device__ __forceinline__ void set(int item, T value) {
    packet.items[item] = CodecOf<Kind>::encode(to_cell<UInt64>(value));
  }
};

/// Gives each thread `Width` rows: adjacent ones in one access, or else, in the last block and in
/// unaligned arrays, a row at a time.
template <class Formula, int Width, int BlockSize>
__device__ __forceinline__ void run_formula(const UInt64* values, Int64 rows, bool aligned) {
  const Int64 first = Int64{blockIdx.x} * (BlockSize * Width);
  if constexpr (Width > 1) {
    if (aligned && first + BlockSize * Width <= rows) {
      return Formula::template run<Width>(values, first + threadIdx.x * Width);
    }
  }
  CUEXPR_NO_UNROLL
  for (int step = 0; step < Width; ++step) {
    const Int64 row = first + step * BlockSize + threadIdx.x;
    if (row < rows) Formula::template run<1>(values, row);
  }
}

}  // namespace cuexpr::detail
