// The special functions that CUDA has and the C library lacks. The host's are computed in long
// double, and so are all but correctly rounded. They are not taken from a library, since a user's
// file compiles them too. NVRTC compiles this file, so it has no standard header.
#pragma once

#include <cuexpr/detail/ops/math.hpp>

namespace cuexpr::detail::math {

#ifdef __CUDA_ARCH__
// clang-format off
CUEXPR_FROM_LIBM(erfinv)  CUEXPR_FROM_LIBM(erfcinv)    CUEXPR_FROM_LIBM(erfcx)
CUEXPR_FROM_LIBM(normcdf) CUEXPR_FROM_LIBM(normcdfinv)
CUEXPR_FROM_LIBM(cyl_bessel_i0) CUEXPR_FROM_LIBM(cyl_bessel_i1)
// clang-format on
#else
namespace wide {

inline constexpr long double root_of_pi = 1.77245385090551602729816748334114518L;
inline constexpr long double root_of_two = 1.41421356237309504880168872420969808L;

/// The x >= 0 at which erf is `area`, and erfc is `tail`. The smaller of the two must be exact.
inline long double invert_erf(long double area, long double tail) {
  if (!(tail > 0)) return tail == 0 ? infinity<double>() : not_a_number<double>();
  // Winitzki's approximation has three digits, and each of Halley's steps trebles them.
  const long double exponent = area < 0.5L ? ::log1pl(-area * area) : ::logl(tail * (2 - tail));
  const long double middle = 4.33074675079987L + exponent / 2;
  long double x = ::sqrtl(::fabsl(::sqrtl(middle * middle - exponent / 0.147L) - middle));
  if (area < 1e-3L) x = area * root_of_pi / 2;
  for (int step = 0; step < 4; ++step) {
    const long double excess = area < 0.5L ? ::erfl(x) - area : tail - ::erfcl(x);
    const long double newton = excess * ::expl(x * x) * root_of_pi / 2;
    x -= newton / (1 + x * newton);
    if (::fabsl(newton) <= 1e-8L * x) break;
  }
  return x;
}

inline long double erfcinv(long double y) {
  return y > 1 ? -invert_erf(y - 1, 2 - y) : invert_erf(1 - y, y);
}

/// Far out, it is the asymptotic series (DLMF 7.12.1).
inline long double erfcx(long double x) {
  if (!(x > 12)) return ::expl(x * x) * ::erfcl(x);
  long double series = 1;
  for (int k = 16; k > 0; --k) series = 1 - series * (2 * k - 1) / (2 * x * x);
  return series / (x * root_of_pi);
}

/// Of the order 0 or 1, for x >= 0: the power series, and then the asymptotic one (DLMF 10.25.2
/// and 10.40.1).
inline long double bessel_i(int order, long double x) {
  if (x > 1000) return infinity<double>();
  const bool is_far = x > 25;
  long double term = order == 0 ? 1 : x / 2;
  if (is_far) term = ::expl(x) / (root_of_pi * ::sqrtl(2 * x));
  long double sum = term + (x - x);  // NOLINT(misc-redundant-expression): it passes a NaN on
  for (int k = 1; ::fabsl(term) > 1e-19L * sum; ++k) {
    term *= is_far ? ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x)
                   : x * x / (4 * k * (k + order));
    sum += term;
  }
  return sum;
}

}  // namespace wide

// clang-format off
template <class T> T erfinv(T x) { return copysign(static_cast<T>(wide::invert_erf(fabs(x), 1.0L - fabs(x))), x); }
template <class T> T erfcinv(T x) { return static_cast<T>(wide::erfcinv(x)); }
template <class T> T erfcx(T x) { return static_cast<T>(wide::erfcx(x)); }
template <class T> T normcdf(T x) { return static_cast<T>(::erfcl(-x / wide::root_of_two) / 2); }
template <class T> T normcdfinv(T p) { return static_cast<T>(0 - wide::root_of_two * wide::erfcinv(2.0L * p)); }
template <class T> T cyl_bessel_i0(T x) { return static_cast<T>(wide::bessel_i(0, fabs(x))); }
template <class T> T cyl_bessel_i1(T x) { return copysign(static_cast<T>(wide::bessel_i(1, fabs(x))), x); }
// clang-format on
#endif

}  // namespace cuexpr::detail::math
