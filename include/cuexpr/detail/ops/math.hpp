// The meaning of the operators and the elementary functions, as one function for the host and the
// device. Nothing here traps, and no input gives undefined behaviour.
#pragma once

#include <cuexpr/detail/ops/portability.hpp>

namespace cuexpr::detail::math {

// clang-format off
#define CUEXPR_FROM_LIBM(name) \
  template <class... Rest> CUEXPR_INLINE float name(float x, Rest... rest) { return ::name##f(x, rest...); } \
  template <class... Rest> CUEXPR_INLINE double name(double x, Rest... rest) { return ::name(x, rest...); }
CUEXPR_FROM_LIBM(tan)   CUEXPR_FROM_LIBM(atan2)
CUEXPR_FROM_LIBM(asin)  CUEXPR_FROM_LIBM(acos)  CUEXPR_FROM_LIBM(atan)  CUEXPR_FROM_LIBM(hypot)
CUEXPR_FROM_LIBM(sinh)  CUEXPR_FROM_LIBM(cosh)  CUEXPR_FROM_LIBM(tanh)  CUEXPR_FROM_LIBM(pow)
CUEXPR_FROM_LIBM(asinh) CUEXPR_FROM_LIBM(acosh) CUEXPR_FROM_LIBM(atanh) CUEXPR_FROM_LIBM(fma)
CUEXPR_FROM_LIBM(exp)   CUEXPR_FROM_LIBM(exp2)  CUEXPR_FROM_LIBM(exp10) CUEXPR_FROM_LIBM(expm1)
CUEXPR_FROM_LIBM(log)   CUEXPR_FROM_LIBM(log2)  CUEXPR_FROM_LIBM(log10) CUEXPR_FROM_LIBM(log1p)
CUEXPR_FROM_LIBM(sqrt)  CUEXPR_FROM_LIBM(fabs)  CUEXPR_FROM_LIBM(copysign)
CUEXPR_FROM_LIBM(floor) CUEXPR_FROM_LIBM(ceil)  CUEXPR_FROM_LIBM(trunc) CUEXPR_FROM_LIBM(rint)
CUEXPR_FROM_LIBM(nextafter)

/// From here on, CUDA's sin and cos take a long path. In float32 they inline it, at every use.
template <class T> CUEXPR_INLINE bool is_huge_angle(T x) { return fabs(x) >= static_cast<T>(sizeof x == 4 ? 105615.0 : 2147483648.0); }
template <bool Sine> CUEXPR_NOINLINE float of_huge_angle(float x) { return Sine ? ::sinf(x) : ::cosf(x); }
CUEXPR_INLINE float sin(float x) { return is_huge_angle(x) ? of_huge_angle<true>(x) : ::sinf(x); }
CUEXPR_INLINE float cos(float x) { return is_huge_angle(x) ? of_huge_angle<false>(x) : ::cosf(x); }
CUEXPR_INLINE double sin(double x) { return ::sin(x); }
CUEXPR_INLINE double cos(double x) { return ::cos(x); }

// Integers wrap, which C++ promises only of unsigned ones.
template <class T> CUEXPR_INLINE auto wrapping(T x) {
  if constexpr (is_real<T>) return x; else return static_cast<Bits<T>>(x);
}
template <class T> CUEXPR_INLINE T add(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); }
template <class T> CUEXPR_INLINE T subtract(T a, T b) { return static_cast<T>(wrapping(a) - wrapping(b)); }
template <class T> CUEXPR_INLINE T multiply(T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); }
template <class T> CUEXPR_INLINE T divide(T a, T b) { return a / b; }
template <class T> CUEXPR_INLINE T square(T x) { return multiply(x, x); }

template <class T> CUEXPR_INLINE Int32 less(T a, T b) { return a < b; }
template <class T> CUEXPR_INLINE Int32 less_equal(T a, T b) { return a <= b; }
template <class T> CUEXPR_INLINE Int32 equal(T a, T b) { return a == b; }
template <class T> CUEXPR_INLINE Int32 not_equal(T a, T b) { return a != b; }

template <class T> CUEXPR_INLINE T bit_and(T a, T b) { return a & b; }
template <class T> CUEXPR_INLINE T bit_or(T a, T b) { return a | b; }
template <class T> CUEXPR_INLINE T bit_xor(T a, T b) { return a ^ b; }

template <class T> CUEXPR_INLINE T infinity() { return static_cast<T>(bit_cast<float>(0x7f800000U)); }
template <class T> CUEXPR_INLINE T not_a_number() { return static_cast<T>(bit_cast<float>(0x7fc00000U)); }
template <class T> CUEXPR_INLINE Int32 is_nan(T x) { return x != x; }  // NOLINT(misc-redundant-expression)
template <class T> CUEXPR_INLINE Int32 is_inf(T x) { return fabs(x) == infinity<T>(); }
template <class T> CUEXPR_INLINE Int32 is_finite(T x) { return fabs(x) < infinity<T>(); }
template <class T> CUEXPR_INLINE Int32 signbit(T x) { return bit_cast<Bits<T>>(x) >> (8 * sizeof(T) - 1); }

template <class T> CUEXPR_INLINE T where(Int32 condition, T a, T b) { return condition != 0 ? a : b; }
template <class T> CUEXPR_INLINE float to_float32(T x) { return static_cast<float>(x); }
template <class T> CUEXPR_INLINE double to_float64(T x) { return static_cast<double>(x); }
// clang-format on

template <class T>
CUEXPR_INLINE T negate(T x) {
  if constexpr (is_real<T>) {
    return -x;
  } else {
    return subtract(T{0}, x);
  }
}

template <class T>
CUEXPR_INLINE bool is_negative(T x) {
  if constexpr (is_signed<T>) {
    return x < 0;
  } else {
    return false;
  }
}

template <class T>
CUEXPR_INLINE T abs(T x) {
  if constexpr (is_real<T>) {
    return fabs(x);
  } else {
    return is_negative(x) ? negate(x) : x;
  }
}

template <class T>
CUEXPR_INLINE T sign(T x) {
  if (x == 0) return 0;
  if (x > 0) return 1;
  return is_negative(x) ? static_cast<T>(-1) : x;
}

template <class T>
CUEXPR_INLINE T heaviside(T x, T at_zero) {
  if (x == 0) return at_zero;
  return x < 0 ? T{0} : sign(x);
}

CUEXPR_INLINE float cbrt(float x) { return ::cbrtf(x); }
CUEXPR_INLINE double cbrt(double x) {
#ifdef __CUDA_ARCH__
  return ::cbrt(x);
#else
  return static_cast<double>(::cbrtl(x));  // glibc's is 3 ulp off in double
#endif
}

template <class T>
CUEXPR_INLINE T rsqrt(T x) {
#ifdef __CUDA_ARCH__
  return ::rsqrt(x);
#else
  return 1 / sqrt(x);
#endif
}

// -0 counts as less than +0, as on a GPU, so that these four commute.
template <class T>
CUEXPR_INLINE T fmin(T a, T b) {
  if constexpr (is_real<T>) {
#ifdef __CUDA_ARCH__
    return ::fmin(a, b);
#else
    if (is_nan(b) || (a == b && signbit(a))) return a;
#endif
  }
  return a < b ? a : b;
}

template <class T>
CUEXPR_INLINE T fmax(T a, T b) {
  if constexpr (is_real<T>) {
    return -fmin(-a, -b);
  } else {
    return a > b ? a : b;
  }
}

template <class T>
CUEXPR_INLINE T minimum(T a, T b) {
  if constexpr (is_real<T>) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == 4) {
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    }
#endif
    if (is_nan(a) | is_nan(b)) return not_a_number<T>();
  }
  return fmin(a, b);
}

template <class T>
CUEXPR_INLINE T maximum(T a, T b) {
  if constexpr (is_real<T>) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == 4) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    }
#endif
#ifdef __CUDA_ARCH__
    if (is_nan(a) | is_nan(b)) return not_a_number<T>();
#else
    // With branches, a loop over maxima of maxima would not be vectorised. The two choices differ
    // only between zeros, where this gives +0.
    const auto greater = bit_cast<Bits<T>>(a > b ? a : b) & bit_cast<Bits<T>>(b > a ? b : a);
    const auto unordered = Bits<T>{0} - static_cast<Bits<T>>(__builtin_isunordered(a, b));
    return bit_cast<T>((greater & ~unordered) | (bit_cast<Bits<T>>(not_a_number<T>()) & unordered));
#endif
  }
  return fmax(a, b);
}

template <class T>
CUEXPR_INLINE T fmod(T a, T b) {
  if constexpr (!is_real<T>) {
    // The smallest integer % -1 traps on a CPU.
    return b == 0 || (is_signed<T> && b == static_cast<T>(-1)) ? 0 : a % b;
  } else if constexpr (sizeof(T) == 4) {
    return ::fmodf(a, b);
  } else {
    return ::fmod(a, b);
  }
}

/// Whether a truncating division that left `remainder` went past the floor.
template <class T>
CUEXPR_INLINE bool rounded_up(T remainder, T divisor) {
  return remainder != 0 && is_negative(remainder) != is_negative(divisor);
}

template <class T>
CUEXPR_INLINE T mod(T a, T b) {
  const T remainder = fmod(a, b);
  if constexpr (is_real<T>) {
    if (remainder == 0) return copysign(T{0}, b);
  }
  return rounded_up(remainder, b) ? remainder + b : remainder;
}

template <class T>
CUEXPR_INLINE T floor_divide(T a, T b) {
  if constexpr (is_real<T>) {
    // floor(a / b) is wrong when the quotient rounds up to a whole number, as 2 / 0.2 does.
    if (b == 0) return a / b;
    const T remainder = fmod(a, b);
    const T quotient = (a - remainder) / b - (rounded_up(remainder, b) ? 1 : 0);
    if (quotient == 0) return copysign(T{0}, a / b);
    const T whole = floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  } else {
    if (b == 0) return 0;
    if (is_signed<T> && b == static_cast<T>(-1)) return negate(a);
    return a / b - (rounded_up(a % b, b) ? 1 : 0);
  }
}

/// An integer's size, and how many bits hold the numbers below that.
template <class T>
struct Magnitude {
  CUEXPR_INLINE explicit Magnitude(T x) : size(is_negative(x) ? 0 - wrapping(x) : wrapping(x)) {
    const UInt64 below = static_cast<Bits<T>>(size - 1);
#ifdef __CUDA_ARCH__
    bits = 64 - __clzll(static_cast<Int64>(below));
#else
    // A branch would keep a loop of divisions out of vector registers.
    bits = 64 - __builtin_clzll(below | 1U) - static_cast<int>(below == 0);
#endif
  }

  Bits<T> size;
  int bits;
};

/// The multiplier by which `floor_divide_by` divides by `b` (Granlund and Montgomery, 1994).
template <class T>
CUEXPR_INLINE T division_magic(T b) {
  constexpr int width = 8 * sizeof(T);
  const Magnitude<T> divisor{b};
  Bits<T> remainder = (divisor.bits < width ? Bits<T>{1} << divisor.bits : 0) - divisor.size;
  Bits<T> quotient = 0;
  CUEXPR_NO_UNROLL
  for (int step = 0; step < width; ++step) {
    const bool carries = remainder >> (width - 1) != 0;
    remainder *= 2;
    const bool fits = carries || remainder >= divisor.size;
    remainder -= fits ? divisor.size : 0;
    quotient = 2 * quotient + (fits ? 1 : 0);
  }
  return static_cast<T>(quotient + 1);
}

CUEXPR_INLINE UInt32 multiply_high(UInt32 a, UInt32 b) {
  return static_cast<UInt32>(UInt64{a} * b >> 32U);
}

CUEXPR_INLINE UInt64 multiply_high(UInt64 a, UInt64 b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<UInt64>(__uint128_t{a} * b >> 64U);
#endif
}

/// Of the product of the two as unsigned numbers.
CUEXPR_INLINE Int32 multiply_high_word(Int32 a, Int32 b) {
  return static_cast<Int32>(multiply_high(wrapping(a), wrapping(b)));
}

/// `floor_divide` without a division, for a `b` that is the same in every row.
template <class T>
CUEXPR_INLINE T floor_divide_by(T a, T magic, T b) {
  const Magnitude<T> divisor{b};
  // The floor of a negative quotient is the complement of the complement's quotient.
  const Bits<T> flip = (is_negative(b) ? a > 0 : is_negative(a)) ? ~Bits<T>{0} : 0;
  const Bits<T> dividend = (is_negative(b) ? 0 - wrapping(a) : wrapping(a)) ^ flip;
  const Bits<T> high = multiply_high(wrapping(magic), dividend);
  const int first_shift = divisor.bits > 0 ? 1 : 0;
  const Bits<T> quotient =
      (high + ((dividend - high) >> first_shift)) >> (divisor.bits - first_shift);
  return b == 0 ? 0 : static_cast<T>(quotient ^ flip);
}

template <class T>
CUEXPR_INLINE T power(T base, T exponent) {
  if constexpr (is_real<T>) {
    return pow(base, exponent);
  } else {
    if (is_negative(exponent) && abs(base) != 1) return 0;
    T result = 1;
    for (Bits<T> rest = wrapping(exponent); rest != 0; rest >>= 1U, base = square(base)) {
      if ((rest & 1U) != 0) result = multiply(result, base);
    }
    return result;
  }
}

template <class T>
CUEXPR_INLINE T shift_left(T x, T count) {
  return wrapping(count) < 8 * sizeof(T) ? static_cast<T>(wrapping(x) << count) : 0;
}

template <class T>
CUEXPR_INLINE T shift_right(T x, T count) {
  if (wrapping(count) < 8 * sizeof(T)) return x >> count;
  return is_negative(x) ? static_cast<T>(-1) : 0;
}

/// Truncates toward zero, saturates, and gives 0 for NaN.
template <class To, class From>
CUEXPR_INLINE To saturate(From x) {
  constexpr To highest = static_cast<To>(~Bits<To>{0} >> (is_signed<To> ? 1 : 0));
  constexpr To lowest = ~highest;
  if constexpr (is_real<From>) {
    if (is_nan(x)) return 0;
#ifdef __CUDA_ARCH__
    // The hardware's conversions saturate.
    if constexpr (sizeof(To) == 4) return sizeof x == 4 ? __float2int_rz(x) : __double2int_rz(x);
    if constexpr (is_signed<To>) return sizeof x == 4 ? __float2ll_rz(x) : __double2ll_rz(x);
    return sizeof x == 4 ? __float2ull_rz(x) : __double2ull_rz(x);
#endif
    if (x >= static_cast<From>(highest)) return highest;
    if (x <= static_cast<From>(lowest)) return lowest;
  } else if (is_negative(x)) {
    if (static_cast<Int64>(x) < static_cast<Int64>(lowest)) return lowest;
  } else if (static_cast<UInt64>(x) > static_cast<UInt64>(highest)) {
    return highest;
  }
  return static_cast<To>(x);
}

// clang-format off
template <class T> CUEXPR_INLINE Int32 to_int32(T x) { return saturate<Int32>(x); }
template <class T> CUEXPR_INLINE Int64 to_int64(T x) { return saturate<Int64>(x); }
template <class T> CUEXPR_INLINE UInt64 to_uint64(T x) { return saturate<UInt64>(x); }
template <class T> CUEXPR_INLINE Int64 as_int64(T x) { return static_cast<Int64>(x); }
template <class T> CUEXPR_INLINE UInt64 as_uint64(T x) { return static_cast<UInt64>(x); }
// clang-format on

/// Narrows, setting the last bit if anything is lost. Rounding that on to 16 bits gives what
/// rounding `x` directly would, which rounding to nearest twice does not.
template <class T>
CUEXPR_INLINE float round_to_odd(T x) {
  const auto nearest = static_cast<float>(x);
  T kept{};
  if constexpr (is_real<T>) {
    kept = nearest;
  } else {
    kept = saturate<T>(nearest);
  }
  if (kept == x || is_nan(nearest)) return nearest;
  const UInt32 truncated = bit_cast<UInt32>(nearest) - ((kept > x) != is_negative(x) ? 1 : 0);
  return bit_cast<float>(truncated | 1U);
}

/// `a / b`, if nothing comes near an overflow or an underflow. On a GPU it spares the call for rare
/// values, and the registers that must be kept free for it.
CUEXPR_INLINE double plain_quotient(double a, double b) {
#ifdef __CUDA_ARCH__
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(b));
  inverse = __hiloint2double(__double2hiint(inverse), 1);
  const double error = __fma_rn(-b, inverse, 1.0);
  inverse = __fma_rn(inverse, __fma_rn(error, error, error), inverse);
  inverse = __fma_rn(inverse, __fma_rn(-b, inverse, 1.0), inverse);
  const double quotient = __dmul_rn(a, inverse);
  return __fma_rn(inverse, __fma_rn(-b, quotient, a), quotient);
#else
  return a / b;
#endif
}

}  // namespace cuexpr::detail::math
