// The bounds are those of the glibc manual's "Known Maximum Errors in Math Functions" for x86-64
// and of the CUDA C++ Programming Guide's "Standard Functions". For a function that neither
// library has, they follow from its parts'.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "conformance/reference/operations.hpp"

namespace cuexpr::conformance {
namespace {

using Row = const Operands&;

Number power(Row x) {
  // glibc's powl(-inf, -2^63) is inf instead of 0.
  if (std::isinf(x.a)) return std::pow(static_cast<double>(x.a), static_cast<double>(x.b));
  if (is_float(x.type)) return std::pow(x.a, x.b);
  if (x.b < 0 && std::abs(x.a) != 1) return 0;
  std::uint64_t result = 1;
  auto factor = static_cast<std::uint64_t>(static_cast<Wide>(x.a));
  for (auto count = static_cast<std::uint64_t>(std::abs(x.b)); count != 0; count /= 2) {
    if (count % 2 != 0) result *= factor;
    factor *= factor;
  }
  return wrap(x.type, result);
}

Number log_add_exp(Row x) {
  if (x.a == x.b) return x.a + std::numbers::ln2_v<Number>;
  return std::max(x.a, x.b) + std::log1p(std::exp(-std::abs(x.a - x.b)));
}

/// The logarithm that is added can cancel the larger argument, and magnifies the gap's rounding.
Number log_add_exp_slack(Row x, Number /*value*/, MathsLibrary /*library*/) {
  const Number gap = std::abs(x.a - x.b);
  return std::isfinite(gap) ? epsilon(x.type) * (4 + gap) * std::log1p(std::exp(-gap)) : 0;
}

/// The reflection formula's terms cancel near the zeros on the negative axis.
Number log_gamma_slack(Row x, Number /*value*/, MathsLibrary library) {
  const bool cancels = library == MathsLibrary::Cuda && x.a > -23.0001L && x.a < -2.2637L;
  return cancels ? 8 * epsilon(x.type) * std::lgamma(2 - x.a) : 0;
}

Number cuda_bessel_error(DType type) { return type == DType::Float32 ? 2.2e-6L : 5e-12L; }

/// Where a Bessel function oscillates, its error is relative to the swing and not to the value.
Number swing_error(DType type, Number x) {
  return std::abs(x) < 0.5L ? 0 : 4 * epsilon(type) / std::sqrt(std::abs(x));
}

Number bessel_slack(Row x, Number /*value*/, MathsLibrary library) {
  if (library == MathsLibrary::Cuda && std::abs(x.a) >= 8) return cuda_bessel_error(x.type);
  return swing_error(x.type, x.a);
}

/// A recurrence adds error at every order that it passes.
Number bessel_order_slack(Row x, Number value, MathsLibrary library) {
  const Number order = std::abs(x.a);
  const Number relative = 2.5L * order * epsilon(x.type) * std::abs(value);
  if (library == MathsLibrary::Cuda) {
    // yn grows from y0 and y1, which swing by 1/sqrt(x), and their absolute error grows with it.
    const Number growth = std::max(1.0L, std::abs(value) * std::sqrt(1 + std::abs(x.b)));
    return relative + (std::max(1.0L, order / 128) * growth * cuda_bessel_error(x.type));
  }
  const Number swing = std::abs(x.b) > order ? (1 + order) * swing_error(x.type, x.b) : 0;
  return relative + swing + smallest_normal(x.type);
}

Number bessel_of_order(Row x, Number (*function)(int, Number)) {
  if (std::abs(x.a) > 1000 || x.a != std::trunc(x.a)) return not_a_number;
  return function(static_cast<int>(x.a), x.b);
}

struct EllipticIntegrals {
  Number first;
  Number second;
};

/// By the arithmetic-geometric mean.
EllipticIntegrals elliptic_integrals(Number modulus) {
  if (std::abs(modulus) == 1) return {.first = infinity, .second = 1};
  Number arithmetic = 1;
  Number geometric = std::sqrt((1 - modulus) * (1 + modulus));
  Number ratio = 1 - (modulus * modulus / 2);
  for (int step = 0; step < 12; ++step) {
    const Number half_gap = (arithmetic - geometric) / 2;
    ratio -= std::ldexp(half_gap * half_gap, step);
    geometric = std::sqrt(arithmetic * geometric);
    arithmetic -= half_gap;
  }
  const Number first = std::numbers::pi_v<Number> / (2 * arithmetic);
  return {.first = first, .second = first * ratio};
}

/// The least double from 0 up at which `is_reached` holds, by halving the range of its bits.
template <class Predicate>
Number least_at_which(Predicate is_reached) {
  std::uint64_t low = 0;
  auto high = std::bit_cast<std::uint64_t>(64.0);
  while (low < high) {
    const std::uint64_t middle = low + ((high - low) / 2);
    if (is_reached(Number{std::bit_cast<double>(middle)})) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::bit_cast<double>(low);
}

/// The x at which erf is `area`, and erfc of its size is `tail`.
Number inverse_erf(Number area, Number tail) {
  if (!(tail > 0)) return tail == 0 ? std::copysign(infinity, area) : not_a_number;
  const auto is_reached = [&](Number x) {
    return tail < 0.5L ? std::erfc(x) <= tail : std::erf(x) >= std::abs(area);
  };
  return std::copysign(least_at_which(is_reached), area);
}

Number inverse_erfc(Number y) { return inverse_erf(1 - y, std::min(y, 2 - y)); }

/// Far out, by Laplace's continued fraction.
Number scaled_erfc(Row x) {
  if (!(x.a > 6)) return std::exp(x.a * x.a) * std::erfc(x.a);
  Number fraction = x.a;
  for (int k = 60; k > 0; --k) fraction = x.a + (k / (2 * fraction));
  return std::numbers::inv_sqrtpi_v<Number> / fraction;
}

Number modified_bessel(int order, Number x) {
  if (std::isnan(x)) return x;
  const Number size = std::abs(x) > 1000 ? infinity : std::cyl_bessel_il(order, std::abs(x));
  return order == 0 ? size : std::copysign(size, x);
}

/// The reciprocal of what has overflowed is 0, while the true value is still subnormal.
Number underflow_slack(Row x, Number value, MathsLibrary /*library*/) {
  return std::abs(value) < smallest_normal(x.type) ? std::abs(value) : 0;
}

}  // namespace

const std::vector<Operation>& maths_operations() {
  using enum Rule;
  using enum Course;
  using std::numbers::sqrt2_v;
  // clang-format off
  static const std::vector<Operation> operations{
      {{"sin"}, 1, Float, Smooth, [](Row x) { return std::sin(x.a); }, {1, 1}, {2, 2}},
      {{"cos"}, 1, Float, Smooth, [](Row x) { return std::cos(x.a); }, {1, 1}, {2, 2}},
      {{"tan"}, 1, Float, Smooth, [](Row x) { return std::tan(x.a); }, {1, 1}, {4, 2}},
      {{"cot"}, 1, Float, Smooth, [](Row x) { return 1 / std::tan(x.a); }, {4, 4}, {10, 6}},
      {{"sec"}, 1, Float, Smooth, [](Row x) { return 1 / std::cos(x.a); }, {4, 4}, {6, 6}},
      {{"csc"}, 1, Float, Smooth, [](Row x) { return 1 / std::sin(x.a); }, {4, 4}, {6, 6}},
      {{"asin", "arcsin"}, 1, Float, Monotonic,
       [](Row x) { return std::asin(x.a); }, {1, 1}, {2, 2}},
      {{"acos", "arccos"}, 1, Float, Monotonic,
       [](Row x) { return std::acos(x.a); }, {1, 1}, {2, 2}},
      {{"atan", "arctan"}, 1, Float, Monotonic,
       [](Row x) { return std::atan(x.a); }, {1, 1}, {2, 2}},
      {{"atan2", "arctan2"}, 2, Float, Monotonic,
       [](Row x) { return std::atan2(x.a, x.b); }, {2, 1}, {3, 2}},
      {{"sinh"}, 1, Float, Monotonic, [](Row x) { return std::sinh(x.a); }, {2, 2}, {3, 2}},
      {{"cosh"}, 1, Float, Monotonic, [](Row x) { return std::cosh(x.a); }, {2, 2}, {2, 1}},
      {{"tanh"}, 1, Float, Monotonic, [](Row x) { return std::tanh(x.a); }, {2, 2}, {2, 1}},
      {{"coth"}, 1, Float, Monotonic, [](Row x) { return 1 / std::tanh(x.a); }, {6, 6}, {6, 4}},
      {{"sech"}, 1, Float, Monotonic,
       [](Row x) { return 1 / std::cosh(x.a); }, {6, 6}, {6, 4}, underflow_slack},
      {{"csch"}, 1, Float, Monotonic,
       [](Row x) { return 1 / std::sinh(x.a); }, {6, 6}, {8, 6}, underflow_slack},
      {{"asinh", "arcsinh"}, 1, Float, Monotonic,
       [](Row x) { return std::asinh(x.a); }, {2, 2}, {3, 3}},
      {{"acosh", "arccosh"}, 1, Float, Monotonic,
       [](Row x) { return std::acosh(x.a); }, {2, 2}, {4, 3}},
      {{"atanh", "arctanh"}, 1, Float, Monotonic,
       [](Row x) { return std::atanh(x.a); }, {2, 2}, {3, 2}},

      {{"exp"}, 1, Float, Monotonic, [](Row x) { return std::exp(x.a); }, {1, 1}, {2, 1}},
      {{"exp2"}, 1, Float, Monotonic, [](Row x) { return std::exp2(x.a); }, {1, 1}, {2, 1}},
      {{"exp10"}, 1, Float, Monotonic, [](Row x) { return std::pow(10.0L, x.a); }, {1, 2}, {2, 1}},
      {{"expm1"}, 1, Float, Monotonic, [](Row x) { return std::expm1(x.a); }, {1, 1}, {1, 1}},
      {{"log", "ln"}, 1, Float, Monotonic, [](Row x) { return std::log(x.a); }, {1, 1}, {1, 1}},
      {{"log2"}, 1, Float, Monotonic, [](Row x) { return std::log2(x.a); }, {1, 2}, {1, 1}},
      {{"log10"}, 1, Float, Monotonic, [](Row x) { return std::log10(x.a); }, {2, 2}, {2, 1}},
      {{"log1p"}, 1, Float, Monotonic, [](Row x) { return std::log1p(x.a); }, {1, 1}, {1, 1}},
      {{"logaddexp"}, 2, Float, Monotonic, log_add_exp, {1, 1}, {2, 1}, log_add_exp_slack},
      {{"rsqrt"}, 1, Float, Monotonic, [](Row x) { return 1 / std::sqrt(x.a); }, {1, 1}, {2, 1}},
      {{"cbrt"}, 1, Float, Monotonic, [](Row x) { return std::cbrt(x.a); }, {1, 1}, {1, 1}},
      {{"**", "^", "pow", "power"}, 2, Arithmetic, Monotonic, power, {1, 1}, {4, 2}},
      {{"hypot"}, 2, Float, Monotonic, [](Row x) { return std::hypot(x.a, x.b); }, {1, 1}, {3, 2}},
      {{"sigmoid"}, 1, Float, Monotonic,
       [](Row x) { return 1 / (1 + std::exp(-x.a)); }, {4, 4}, {7, 5}, underflow_slack},

      {{"erf"}, 1, Float, Monotonic, [](Row x) { return std::erf(x.a); }, {1, 1}, {2, 2}},
      {{"erfc"}, 1, Float, Monotonic, [](Row x) { return std::erfc(x.a); }, {3, 5}, {4, 5}},
      {{"erfcx"}, 1, Float, Monotonic, scaled_erfc, {1, 1}, {4, 4}},
      {{"erfinv"}, 1, Float, Monotonic,
       [](Row x) { return inverse_erf(x.a, 1 - std::abs(x.a)); }, {1, 2}, {2, 9}},
      {{"erfcinv"}, 1, Float, Monotonic, [](Row x) { return inverse_erfc(x.a); }, {1, 2}, {4, 7}},
      {{"normcdf"}, 1, Float, Monotonic,
       [](Row x) { return std::erfc(-x.a / sqrt2_v<Number>) / 2; }, {1, 1}, {5, 5}},
      {{"normcdfinv"}, 1, Float, Monotonic,
       [](Row x) { return 0 - (sqrt2_v<Number> * inverse_erfc(2 * x.a)); }, {1, 2}, {5, 9}},
      {{"i0"}, 1, Float, Monotonic, [](Row x) { return modified_bessel(0, x.a); }, {1, 1}, {6, 6}},
      {{"i1"}, 1, Float, Monotonic, [](Row x) { return modified_bessel(1, x.a); }, {1, 1}, {6, 6}},
      {{"gamma", "tgamma"}, 1, Float, Smooth,
       [](Row x) { return std::tgamma(x.a); }, {8, 9}, {5, 10}},
      // glibc's manual has 4 ulp for float64, but between -4 and -2 its errors pass 5.
      {{"lgamma", "loggamma"}, 1, Float, Smooth,
       [](Row x) { return std::lgamma(x.a); }, {7, 7}, {6, 4}, log_gamma_slack},
      {{"j0"}, 1, Float, Smooth, [](Row x) { return ::j0l(x.a); }, {9, 3}, {9, 7}, bessel_slack},
      {{"j1"}, 1, Float, Smooth, [](Row x) { return ::j1l(x.a); }, {9, 4}, {9, 7}, bessel_slack},
      {{"y0"}, 1, Float, Smooth, [](Row x) { return ::y0l(x.a); }, {9, 3}, {9, 7}, bessel_slack},
      {{"y1"}, 1, Float, Smooth, [](Row x) { return ::y1l(x.a); }, {9, 6}, {9, 7}, bessel_slack},
      {{"jn", "besselj"}, 2, Float, Erratic,
       [](Row x) { return bessel_of_order(x, ::jnl); }, {9, 4}, {9, 7}, bessel_order_slack},
      {{"yn", "bessely"}, 2, Float, Erratic,
       [](Row x) { return bessel_of_order(x, ::ynl); }, {9, 6}, {9, 7}, bessel_order_slack},
      {{"comp_ellint_1"}, 1, Float, Monotonic,
       [](Row x) { return elliptic_integrals(x.a).first; }, {4, 4}, {4, 4}},
      // Near a modulus of 1 this is a small fraction, found by subtraction, of the first kind.
      {{"comp_ellint_2"}, 1, Float, Monotonic,
       [](Row x) { return elliptic_integrals(x.a).second; }, {16, 16}, {16, 16}},
  };
  // clang-format on
  return operations;
}

}  // namespace cuexpr::conformance
