// CUDA's division, square root, sine and cosine each branch, for every value, to a path for rare
// ones. That keeps a thread's rows from overlapping. Here many rows share one test, and the results
// are the same in every bit.
#pragma once

#include <cuexpr/detail/ops/meaning.hpp>
#include <cuexpr/kernels/common/machine.hpp>

namespace cuexpr::detail {

__device__ __forceinline__ float rough_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// These four refine the hardware's estimate, and end with a step on the exact remainder, which
// rounds correctly. They clear `is_plain` where an overflow or an underflow could spoil that.

__device__ __forceinline__ float refined_quotient(float a, float b, bool& is_plain) {
  float inverse = rough_reciprocal(b);
  inverse = fmaf(inverse, fmaf(-b, inverse, 1), inverse);
  float quotient = __fmul_rn(a, inverse);
  quotient = fmaf(inverse, fmaf(-b, quotient, a), quotient);
  is_plain &= (fabsf(a) >= 0x1p-100F) & (fabsf(quotient) >= 0x1p-100F);  // an overflow gives NaN
  return quotient;
}

__device__ __forceinline__ double refined_quotient(double a, double b, bool& is_plain) {
  const double quotient = math::plain_quotient(a, b);
  // Upper halves compare as floats do, and those units are idle. The limit is about 2^-927.
  const auto upper = [](double x) { return fabsf(__int_as_float(__double2hiint(x))); };
  is_plain &= (upper(a) >= 0x1p-115F) & (upper(quotient) >= 0x1p-115F) & (upper(b) < 0x1p127F);
  return quotient;
}

__device__ __forceinline__ float refined_root(float x, bool& is_plain) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  float root = __fmul_rn(x, inverse);
  root = fmaf(fmaf(-root, root, x), __fmul_rn(inverse, 0.5F), root);
  is_plain &= bit_cast<UInt32>(x) - 0x0d000000U < 0x72800000U;  // from 2^-101, and finite
  return root;
}

__device__ __forceinline__ double refined_root(double x, bool& is_plain) {
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  const double error = fma(x, -__dmul_rn(inverse, inverse), 1.0);
  inverse = fma(fma(error, 0.375, 0.5), __dmul_rn(inverse, error), inverse);
  const double root = __dmul_rn(x, inverse);
  const double half = __hiloint2double(__double2hiint(inverse) - 0x100000, __double2loint(inverse));
  is_plain &= static_cast<UInt32>(__double2hiint(x)) - 0x03500000U < 0x7ca00000U;
  return fma(fma(root, -root, x), half, root);
}

template <Op Which, Type T, class Cell>
__device__ __forceinline__ Cell refined(Cell a, Cell b, bool& is_plain) {
  const auto first = from_cell<Native<T>>(a);
  if constexpr (Which == Op::Sqrt)
    return to_cell<Cell>(refined_root(first, is_plain));
  else
    return to_cell<Cell>(refined_quotient(first, from_cell<Native<T>>(b), is_plain));
}

/// Zeros, infinities and NaN are common in some data, and CUDA's own path for them is slow.
__device__ __forceinline__ float careful_quotient(float a, float b) {
  const auto is_special = [](float x) {
    return !(fabsf(x) > 0 & fabsf(x) < math::infinity<float>());
  };
  bool is_plain = true;
  float quotient = refined_quotient(a, b, is_plain);
  if (is_special(a)) quotient = __fmul_rn(a, b);
  if (is_special(b)) quotient = __fmul_rn(a, rough_reciprocal(b));
  return is_plain | is_special(a) | is_special(b) ? quotient : a / b;
}

template <Op Which, Type T, class Chunk>
__device__ __noinline__ Chunk compute_carefully(Chunk a, Chunk b) {
  CUEXPR_UNROLL
  for (int item = 0; item < static_cast<int>(sizeof a / sizeof a.items[0]); ++item) {
    auto& cell = a.items[item];
    if constexpr (Which == Op::Divide && T == Type::Float32) {
      cell = bit_cast<UInt32>(
          careful_quotient(from_cell<float>(cell), from_cell<float>(b.items[item])));
    } else {
      cell = compute<Which, T>(cell, b.items[item], cell);
    }
  }
  return a;
}

/// `operands(chunk, a, b, c)` gives those of one chunk of a division or a square root.
template <Op Which, Type T, class Layout, class Operands>
__device__ __forceinline__ void run_refined(Rows<Layout>& acc, const Operands& operands) {
  using Chunk = typename Layout::Chunk;
  constexpr int together = 2;  // more would need too many registers
  CUEXPR_UNROLL
  for (int first = 0; first < Layout::chunks; first += together) {
    Chunk a[together];
    Chunk b[together];
    bool is_plain = true;
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < together; ++chunk) {
      Chunk unused;
      operands(first + chunk, a[chunk], b[chunk], unused);
      CUEXPR_UNROLL
      for (int item = 0; item < Layout::width; ++item) {
        acc.chunks[first + chunk].items[item] =
            refined<Which, T>(a[chunk].items[item], b[chunk].items[item], is_plain);
      }
    }
    if (__builtin_expect(is_plain, true)) continue;
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < together; ++chunk) {
      acc.chunks[first + chunk] = compute_carefully<Which, T>(a[chunk], b[chunk]);
    }
  }
}

template <Op Which, Type T, class Cell>
__device__ __noinline__ Cell compute_out_of_line(Cell a, Cell b) {
  return compute<Which, T>(a, b, b);
}

template <Op Which, Type T, class Layout>
__device__ __forceinline__ void run_sin_or_cos(Rows<Layout>& acc) {
  using Value = Native<T>;
  const auto is_huge = [&](int chunk, int item) {
    return math::is_huge_angle(from_cell<Value>(acc.chunks[chunk].items[item]));
  };
  bool any_huge = false;
  Rows<Layout>::for_each([&](int chunk, int item) { any_huge |= is_huge(chunk, item); });
  if (__builtin_expect(any_huge, false)) {
    Rows<Layout>::for_each([&](int chunk, int item) {
      auto& cell = acc.chunks[chunk].items[item];
      cell = compute_out_of_line<Which, T>(cell, cell);
    });
    return;
  }
  Rows<Layout>::for_each([&](int chunk, int item) {
    if (is_huge(chunk, item)) __builtin_unreachable();
    auto& cell = acc.chunks[chunk].items[item];
    cell = compute<Which, T>(cell, cell, cell);
  });
}

}  // namespace cuexpr::detail
