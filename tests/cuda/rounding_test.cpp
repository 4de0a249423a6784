// The interpreter's own division and square root against the host's, over every scale of operand.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>
#include <cuexpr/detail/ops/portability.hpp>

#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

/// Fills whole tiles with one pair of exponents, so that no row sends another to the rare path.
template <class T>
struct Operands {
  using Bits = detail::Bits<T>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

  Operands() {
    constexpr int exponents = 2 * std::numeric_limits<T>::max_exponent;
    std::vector<Bits> chosen;
    for (int exponent = 0; exponent < exponents; ++exponent) {
      const bool near_limit =
          exponent < 110 || exponent >= exponents - 40 || std::abs(exponent - (exponents / 2)) < 60;
      if (sizeof(T) == 4 || near_limit || exponent % 50 == 0) chosen.push_back(exponent);
    }
    for (const Bits first : chosen) {
      for (const Bits second : chosen) {
        for (std::size_t row = 0; row < 2'048 / sizeof(T); ++row) {
          a.push_back(with_exponent(first));
          b.push_back(with_exponent(second));
        }
      }
    }
  }

  /// Fractions that begin with long runs of zeros or ones are the hard ones.
  T with_exponent(Bits exponent) {
    const auto choice = engine();
    auto fraction = static_cast<Bits>(engine());
    if (choice % 2 == 0) fraction >>= (choice >> 8U) % (8 * sizeof(T));
    if (choice % 16 == 1) fraction = 0;
    if ((choice & 32U) != 0) fraction = ~fraction;
    const Bits sign = static_cast<Bits>((choice >> 6U) & 1U) << ((8 * sizeof(T)) - 1);
    return std::bit_cast<T>(sign | exponent << fraction_bits |
                            (fraction & ((Bits{1} << fraction_bits) - 1)));
  }

  std::mt19937_64 engine{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::vector<T> a;
  std::vector<T> b;
};

TEST_CASE_TEMPLATE("quotients and roots are rounded correctly", T, float, double) {
  if (!gpu_or_skip()) return;
  const Operands<T> host;
  const DeviceArray<T> a{host.a};
  const DeviceArray<T> b{host.b};
  DeviceArray<T> out(a.size());
  const auto wrong_rows = [&](const char* text, const auto& expected) {
    Formula{text}.evaluate({{"a", a}, {"b", b}}, out, {.dispatch = Dispatch::Switch});
    const std::vector<T> got = out.to_host();
    std::size_t wrong = 0;
    for (std::size_t row = 0; row < got.size(); ++row) {
      const T wanted = expected(host.a[row], host.b[row]);
      const bool is_same = got[row] == wanted && std::signbit(got[row]) == std::signbit(wanted);
      wrong += static_cast<std::size_t>(std::isnan(wanted) ? !std::isnan(got[row]) : !is_same);
    }
    return wrong;
  };
  CHECK(wrong_rows("a/b", [](T x, T y) { return x / y; }) == 0);
  CHECK(wrong_rows("a/abs(b)", [](T x, T y) { return x / std::abs(y); }) == 0);
  CHECK(wrong_rows("a/3", [](T x, T /*y*/) { return x / 3; }) == 0);
  CHECK(wrong_rows("3/a", [](T x, T /*y*/) { return 3 / x; }) == 0);
  CHECK(wrong_rows("sqrt(a)", [](T x, T /*y*/) { return std::sqrt(x); }) == 0);
  CHECK(wrong_rows("sqrt(abs(a))", [](T x, T /*y*/) { return std::sqrt(std::abs(x)); }) == 0);
}

}  // namespace
}  // namespace cuexpr::testing
