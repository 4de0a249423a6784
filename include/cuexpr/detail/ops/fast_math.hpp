// The operations that fast mode puts in place of exact ones. A CPU has nothing quicker to offer,
// so there they are the exact ones.
#pragma once

#include <cuexpr/detail/ops/math.hpp>

namespace cuexpr::detail::math {

template <class T>
CUEXPR_INLINE T multiply_add(T a, T b, T c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

// clang-format off
template <class T> CUEXPR_INLINE T multiply_subtract(T a, T b, T c) { return multiply_add(a, b, -c); }
template <class T> CUEXPR_INLINE T subtract_product(T a, T b, T c) { return multiply_add(-a, b, c); }

#ifdef __CUDA_ARCH__
CUEXPR_INLINE float fast_divide(float a, float b) { asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
CUEXPR_INLINE float fast_sqrt(float x) { asm("sqrt.approx.f32 %0, %0;" : "+f"(x)); return x; }
CUEXPR_INLINE float fast_sin(float x) { return __sinf(x); }
CUEXPR_INLINE float fast_cos(float x) { return __cosf(x); }
CUEXPR_INLINE float fast_exp(float x) { return __expf(x); }
CUEXPR_INLINE float fast_log(float x) { return __logf(x); }
#else
CUEXPR_INLINE float fast_divide(float a, float b) { return a / b; }
CUEXPR_INLINE float fast_sqrt(float x) { return sqrt(x); }
CUEXPR_INLINE float fast_sin(float x) { return sin(x); }
CUEXPR_INLINE float fast_cos(float x) { return cos(x); }
CUEXPR_INLINE float fast_exp(float x) { return exp(x); }
CUEXPR_INLINE float fast_log(float x) { return log(x); }
#endif
// clang-format on

}  // namespace cuexpr::detail::math
