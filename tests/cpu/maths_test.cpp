#include <cuexpr/cuexpr.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

namespace cuexpr {
namespace {

using Exact = long double;

struct Function {
  const char* formula;
  Exact (*exact)(Exact x, Exact y);
  double libm_ulps;  // glibc's bound, where it is above SLEEF's
};

// clang-format off
#define CUEXPR_UNARY(name, ulps) {#name "(x)", [](Exact x, Exact) { return name##l(x); }, ulps}
#define CUEXPR_BINARY(name, ulps) {#name "(x, y)", [](Exact x, Exact y) { return name##l(x, y); }, ulps}
const Function functions[] = {
    CUEXPR_UNARY(sin, 1),   CUEXPR_UNARY(cos, 1),   CUEXPR_UNARY(tan, 1),   CUEXPR_BINARY(atan2, 2),
    CUEXPR_UNARY(asin, 1),  CUEXPR_UNARY(acos, 1),  CUEXPR_UNARY(atan, 1),  CUEXPR_BINARY(hypot, 1),
    CUEXPR_UNARY(sinh, 2),  CUEXPR_UNARY(cosh, 2),  CUEXPR_UNARY(tanh, 2),  CUEXPR_BINARY(pow, 1),
    CUEXPR_UNARY(asinh, 2), CUEXPR_UNARY(acosh, 2), CUEXPR_UNARY(atanh, 2), CUEXPR_UNARY(cbrt, 1),
    CUEXPR_UNARY(exp, 1),   CUEXPR_UNARY(exp2, 1),  CUEXPR_UNARY(exp10, 2), CUEXPR_UNARY(expm1, 1),
    CUEXPR_UNARY(log, 1),   CUEXPR_UNARY(log2, 2),  CUEXPR_UNARY(log10, 2), CUEXPR_UNARY(log1p, 1),
    CUEXPR_UNARY(erf, 1),   CUEXPR_UNARY(erfc, 5)};
// clang-format on

/// Values of every size, mixed with those at which a result overflows or underflows.
template <class Real>
std::vector<Real> awkward_values(std::uint64_t seed) {
  using Limits = std::numeric_limits<Real>;
  const Real overflow = std::log(Limits::max());
  const Real edges[] = {0,
                        1,
                        2,
                        3,
                        Limits::denorm_min(),
                        Limits::min(),
                        Limits::max(),
                        std::sqrt(Limits::max()),
                        overflow,
                        overflow + Real{0.5},
                        std::log2(Limits::max()),
                        std::log10(Limits::max()),
                        std::log(Limits::denorm_min()),
                        Limits::infinity(),
                        Limits::quiet_NaN()};
  std::mt19937_64 random{seed};
  std::uniform_real_distribution<Real> unit;
  std::vector<Real> values(10'007);
  for (Real& value : values) {
    const Real edge = edges[random() % std::size(edges)];
    const int exponent = static_cast<int>(random() % (2 * Limits::max_exponent + Limits::digits));
    const Real choices[] = {edge,
                            edge * (1 - std::ldexp(unit(random), -(exponent % Limits::digits))),
                            std::ldexp(unit(random), exponent % 12),
                            std::ldexp(unit(random), Limits::max_exponent - exponent)};
    value = choices[random() % std::size(choices)];
    if (random() % 2 == 0) value = -value;
  }
  return values;
}

template <class Real>
Exact error_in_ulps(Real actual, Exact exact) {
  using Limits = std::numeric_limits<Real>;
  const auto rounded = static_cast<Real>(exact);
  if (std::isnan(rounded)) return std::isnan(actual) ? 0 : Limits::infinity();
  if (std::signbit(actual) != std::signbit(rounded)) return Limits::infinity();
  if (actual == rounded) return 0;
  const int exponent =
      std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent);
}

template <class Result, class Real>
std::vector<Result> computed(const std::string& formula, const std::vector<Real>& x,
                             const std::vector<Real>& y) {
  std::vector<Result> results(x.size());
  Formula{formula}.evaluate({{"x", x}, {"y", y}}, results, {.device = Device::Cpu});
  return results;
}

template <class Real>
bool is_same(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

TEST_CASE_TEMPLATE("the maths functions are right up to the ends of their ranges", Real, float,
                   double) {
  const std::vector<Real> x = awkward_values<Real>(1);
  const std::vector<Real> y = awkward_values<Real>(2);
  for (const Function& function : functions) {
    const std::vector<Real> results = computed<Real>(function.formula, x, y);
    for (std::size_t row = 0; row < x.size(); ++row) {
      // powl itself is wrong for some infinite bases.
      if (std::isinf(x[row]) && function.formula == std::string{"pow(x, y)"}) continue;
      // The stated bounds count from the correctly rounded result.
      const Exact error = error_in_ulps(results[row], function.exact(x[row], y[row]));
      if (error <= function.libm_ulps + 0.5) continue;
      FAIL_CHECK(std::string{function.formula}, " is ", results[row], " at ", x[row], ", ", y[row]);
      break;
    }
  }
}

TEST_CASE_TEMPLATE("a row's result depends on neither its place nor its neighbours", Real, float,
                   double) {
  const std::vector<Real> x = awkward_values<Real>(3);
  const std::vector<Real> y = awkward_values<Real>(4);
  std::vector<Real> ordinary_x = x;
  for (std::size_t row = 0; row < x.size(); ++row)
    ordinary_x[row] = std::abs(x[row]) < 10 ? x[row] : 1;
  std::ranges::reverse(ordinary_x);
  for (const Function& function : functions) {
    const std::vector<Real> among_awkward = computed<Real>(function.formula, x, y);
    std::vector<Real> among_ordinary =
        computed<Real>(function.formula, ordinary_x, std::vector<Real>(y.rbegin(), y.rend()));
    std::ranges::reverse(among_ordinary);
    int differences = 0;
    for (std::size_t row = 0; row < x.size(); ++row) {
      if (std::abs(x[row]) < 10 && !is_same(among_awkward[row], among_ordinary[row])) ++differences;
    }
    CHECK_MESSAGE(differences == 0, std::string{function.formula});
  }
}

TEST_CASE("float32 functions give the same bits in 64-bit cells") {
  const std::vector<float> x = awkward_values<float>(5);
  const std::vector<float> y = awkward_values<float>(6);
  for (const Function& function : functions) {
    const std::string formula = function.formula;
    CHECK_MESSAGE(
        std::ranges::equal(computed<float>(formula, x, y),
                           computed<double>("float64(" + formula + ")", x, y), is_same<double>),
        formula);
  }
}

}  // namespace
}  // namespace cuexpr
