// The meaning of the special functions that no single call of libm gives on both CPU and GPU.
#pragma once

#include <cuexpr/detail/ops/math.hpp>

namespace cuexpr::detail::math {

/// jn and yn take a step for each order, so a larger one could stall a kernel.
inline constexpr int highest_bessel_order = 1000;

template <class T>
CUEXPR_INLINE T logaddexp(T a, T b) {
  if (a == b) return a + static_cast<T>(0.693147180559945309417);  // equal infinities included
  return maximum(a, b) + log1p(exp(-fabs(a - b)));
}

template <class T>
CUEXPR_INLINE T lgamma(T x) {
#ifdef __CUDA_ARCH__
  return ::lgamma(x);
#else
  int sign_of_gamma = 0;  // plain lgamma writes this to a global, which is a race between threads
  return static_cast<T>(::lgamma_r(x, &sign_of_gamma));
#endif
}

/// Beyond it, the factorial overflows.
inline constexpr int highest_polygamma_order = 170;

/// B(2j) / (2j)!, for j from 1 to 7.
CUEXPR_INLINE double bernoulli_over_factorial(int j) {
  switch (j) {
    case 1: return 1 / 12.0;
    case 2: return -1 / 720.0;
    case 3: return 1 / 30240.0;
    case 4: return -1 / 1209600.0;
    case 5: return 1 / 47900160.0;
    case 6: return -691 / 1307674368000.0;
    default: return 1 / 74724249600.0;
  }
}

/// The sum of (x + k)^-(n + 1) over k = 0, 1, 2…, for x >= 0. For n = 0, where that diverges, it is
/// -digamma(x). Twelve terms are added, and the rest by Euler and Maclaurin (DLMF 5.15.9).
CUEXPR_INLINE double hurwitz_zeta(int n, double x) {
  double sum = 0;
  double inverse = 0;
  double power = 0;  // inverse^n
  CUEXPR_NO_UNROLL
  for (int k = 0; k <= 12; ++k) {
    sum += power * inverse;
    inverse = 1 / (x + k);
    power = 1;
    CUEXPR_NO_UNROLL
    for (int factor = 0; factor < n; ++factor) power *= inverse;
  }
  double series = 0;
  CUEXPR_NO_UNROLL
  for (int j = 7; j > 0; --j) {
    series =
        (series * (n + 2 * j) * inverse + bernoulli_over_factorial(j)) * (n + 2 * j - 1) * inverse;
  }
  sum += power * inverse * (0.5 + series);
  return sum + (n == 0 ? log(inverse) : power / n);
}

/// The derivative of lgamma of the order `order` + 1.
template <class T>
CUEXPR_INLINE T polygamma(T order, T x) {
  if (!(order >= 0 && order <= highest_polygamma_order)) return not_a_number<T>();
  const int n = static_cast<int>(order);
  // For a negative x, the sum is that over its positive terms, and that over all negative ones
  // less those below x. This needs no cotangent, nor the derivatives of one.
  double sum = 0;
  CUEXPR_NO_UNROLL
  for (int part = 0; part < (x < 0 ? 3 : 1); ++part) {
    const T whole = part == 0 ? fmin(floor(x), T{0}) : (part == 1 ? ceil(x) : T{1});
    const double zeta = hurwitz_zeta(n, fabs(static_cast<double>(x) - whole));
    sum += part == 2 || (part == 0 && n % 2 == 0) ? -zeta : zeta;
  }
  CUEXPR_NO_UNROLL
  for (int factor = 2; factor <= n; ++factor) sum *= factor;
  return static_cast<T>(sum);
}

/// Extends a Bessel function of the orders 0, 1, 2… to negative ones, which CUDA's lack.
template <class T, class Bessel>
CUEXPR_INLINE T of_whole_order(T order, Bessel bessel) {
  if (trunc(order) != order || fabs(order) > highest_bessel_order) return not_a_number<T>();
  const int whole = static_cast<int>(fabs(order));
  const T value = bessel(whole);
  return order < 0 && whole % 2 == 1 ? -value : value;
}

template <class T>
CUEXPR_INLINE T jn(T order, T x) {
  return of_whole_order(order, [x](int n) {
    // CUDA's recurrence divides by x and gives NaN near 0, where two terms of the series are exact.
    if (fabs(x) < T{1e-4F}) {
      T term = 1 - x * x / static_cast<T>(4 * (n + 1));
      for (int factor = 1; factor <= n; ++factor) term *= x / static_cast<T>(2 * factor);
      return term;
    }
    if constexpr (sizeof(T) == 4) {
      return ::jnf(n, x);
    } else {
      return ::jn(n, x);
    }
  });
}

template <class T>
CUEXPR_INLINE T yn(T order, T x) {
  return of_whole_order(order, [x](int n) {
    if (x == 0) return -infinity<T>();  // CUDA's has the wrong sign
    if constexpr (sizeof(T) == 4) {
      return ::ynf(n, x);
    } else {
      return ::yn(n, x);
    }
  });
}

struct EllipticIntegrals {
  double first_kind;
  double second_kind;
};

/// By the arithmetic-geometric mean (DLMF 19.8.5 and 19.8.6).
CUEXPR_INLINE EllipticIntegrals complete_elliptic_integrals(double modulus) {
  if (fabs(modulus) == 1) return {infinity<double>(), 1};
  const double complement_squared = (1 - modulus) * (1 + modulus);
  double arithmetic = 1;
  double geometric = sqrt(complement_squared);
  double ratio = (1 + complement_squared) / 2;
  double weight = 1;
  double half_gap = 1;
  // The gap is squared by each step, so the next one would be below the last place.
  for (; half_gap > 1e-9 * arithmetic; weight *= 2) {
    half_gap = (arithmetic - geometric) / 2;
    const double product = arithmetic * geometric;
    arithmetic = (arithmetic + geometric) / 2;
    geometric = sqrt(product);
    ratio -= weight * half_gap * half_gap;
  }
  const double first_kind = 1.57079632679489661923 / arithmetic;
  return {first_kind, first_kind * ratio};
}

template <class T>
CUEXPR_INLINE T comp_ellint_1(T modulus) {
  return static_cast<T>(complete_elliptic_integrals(modulus).first_kind);
}

template <class T>
CUEXPR_INLINE T comp_ellint_2(T modulus) {
  return static_cast<T>(complete_elliptic_integrals(modulus).second_kind);
}

}  // namespace cuexpr::detail::math
