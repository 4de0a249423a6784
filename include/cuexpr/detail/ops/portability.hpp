// What lets one definition serve the host compiler, nvcc and NVRTC. NVRTC has no standard headers.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): CUDA's functions are global too
#include <cstring>
#endif

#ifdef __CUDACC__
#define CUEXPR_INLINE __host__ __device__ __forceinline__
#define CUEXPR_NOINLINE __host__ __device__ __noinline__
#else
#define CUEXPR_INLINE inline __attribute__((always_inline))
#define CUEXPR_NOINLINE __attribute__((noinline))
#endif

// On a GPU, an array stays in registers only if every loop over it is unrolled.
#ifdef __CUDA_ARCH__
#define CUEXPR_UNROLL _Pragma("unroll")
#define CUEXPR_NO_UNROLL _Pragma("unroll 1")
#else
#define CUEXPR_UNROLL
#define CUEXPR_NO_UNROLL
#endif

namespace cuexpr::detail {

using Int32 = int;
using Int64 = long long;
using UInt32 = unsigned;
using UInt64 = unsigned long long;

template <class To, class From>
CUEXPR_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

inline constexpr int lanes_in_warp = 32;
inline constexpr int packet_bytes = 16;  ///< The widest access that a GPU's thread can make.

template <int Bytes>
struct UnsignedOfSize;
template <>
struct UnsignedOfSize<1> {
  using Type = unsigned char;
};
template <>
struct UnsignedOfSize<2> {
  using Type = unsigned short;
};
template <>
struct UnsignedOfSize<4> {
  using Type = UInt32;
};
template <>
struct UnsignedOfSize<8> {
  using Type = UInt64;
};

/// The unsigned integer that is as wide as T.
template <class T>
using Bits = typename UnsignedOfSize<sizeof(T)>::Type;

template <class T>
inline constexpr bool is_real = T(0.5) != T(0);
template <class T>
inline constexpr bool is_signed = T(-1) < T(1);

}  // namespace cuexpr::detail
