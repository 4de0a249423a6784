// Fast mode stays within the errors that docs/language.md states.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <numbers>
#include <string>
#include <type_traits>
#include <vector>

#include "conformance/harness/backends.hpp"
#include "conformance/harness/generated_source.hpp"
#include "conformance/harness/random.hpp"

namespace cuexpr::conformance {
namespace {

template <class T>
std::vector<T> run_fast(const Backend& backend, const std::string& text, const std::vector<T>& x,
                        const std::vector<T>& y) {
  const Formula formula{text, {.fast = true}};
  std::vector<T> out(x.size());
  formula.evaluate({{"x", x}, {"y", y}}, out, backend.options());
  if (backend.compiles_source) compile_generated_source(formula, {{"x", x}, {"y", y}}, {{"", out}});
  return out;
}

struct Bound {
  const char* formula;
  double low;
  double high;
  double (*exact)(double x, double y);
  double ulps;
  double absolute = 0;
};

// clang-format off
constexpr double pi = std::numbers::pi;
constexpr Bound bounds[] = {
    {"x/y",      -1e30, 1e30, [](double x, double y) { return x / y; }, 2},
    {"x/0.3",    -9,    9,    [](double x, double) { return x / 0.3F; }, 2},
    {"sqrt(x)",  0,     1e6,  [](double x, double) { return std::sqrt(x); }, 2},
    {"sin(x)",   -pi,   pi,   [](double x, double) { return std::sin(x); }, 0, 5e-7},
    {"cos(x)",   -pi,   pi,   [](double x, double) { return std::cos(x); }, 0, 5e-7},
    {"exp(x)",   -1,    1,    [](double x, double) { return std::exp(x); }, 2 + 1.2},
    {"exp(x)",   -80,   80,   [](double x, double) { return std::exp(x); }, 2 + 1.2 * 80},
    {"log(x)",   0.5,   2,    [](double x, double) { return std::log(x); }, 0, 5e-7},
    {"log(x)",   2,     1e9,  [](double x, double) { return std::log(x); }, 3},
};
// clang-format on

template <class T>
void check_fusing(const Backend& backend) {
  // x*x is 1 + 2h + h², whose last term is lost if the product is rounded.
  const T h = std::is_same_v<T, float> ? 0x1p-13 : 0x1p-28;
  const T kept = backend.dispatch ? h * h : 0;
  const std::vector<T> x{1 + h};
  CHECK(run_fast<T>(backend, "x*x + y", x, {-1})[0] == 2 * h + kept);
  CHECK(run_fast<T>(backend, "x*x - y", x, {1})[0] == 2 * h + kept);
  CHECK(run_fast<T>(backend, "y - x*x", x, {1})[0] == -2 * h - kept);
  CHECK(run_fast<T>(backend, "x*y - y*x", x, x)[0] == 0);
  CHECK(run_fast<T>(backend, "(x*3 - y) * (2 - x*y) * (y - 5*x) + 7", {2}, {11})[0] == 107);
}

TEST_SUITE("fast") {
  TEST_CASE("float32 functions are within their bounds") {
    for_each_backend([](const Backend& backend) {
      Random random{base_seed()};
      for (const Bound& bound : bounds) {
        std::vector<float> x(20'001);
        std::vector<float> y(x.size());
        for (float& value : x) value = static_cast<float>(random.between(bound.low, bound.high));
        for (float& value : y) value = static_cast<float>(random.between(bound.low, bound.high));
        const std::vector<float> got = run_fast(backend, bound.formula, x, y);
        int beyond = 0;
        for (std::size_t row = 0; row < x.size(); ++row) {
          const double exact = bound.exact(x[row], y[row]);
          const double allowed = bound.absolute + bound.ulps * 0x1p-23 * std::abs(exact);
          beyond += std::abs(got[row] - exact) <= allowed ? 0 : 1;
        }
        CHECK_MESSAGE(beyond == 0, std::string{bound.formula}, " from ", bound.low);
      }
    });
  }

  TEST_CASE("a GPU fuses a product with a sum") {
    for_each_backend([](const Backend& backend) {
      check_fusing<float>(backend);
      check_fusing<double>(backend);
    });
  }

  TEST_CASE("infinities, NaN and subnormals keep their meaning") {
    for_each_backend([](const Backend& backend) {
      const std::vector<float> x{1, 0, 0x1p-140F, 0x1p127F};
      const std::vector<float> y{0, 0, 0x1p-141F, 0x1p127F};
      const std::vector<float> quotients = run_fast(backend, "x/y", x, y);
      CHECK(std::isinf(quotients[0]));
      CHECK(std::isnan(quotients[1]));
      CHECK(quotients[2] == doctest::Approx(2));
      CHECK(quotients[3] == doctest::Approx(1));
      CHECK(run_fast(backend, "x/1e-42", x, y)[1] == 0);
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
