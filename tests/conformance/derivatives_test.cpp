// Derivatives whose values are known in closed form, at the points where a careless rule fails.
// tests/python/test_derivatives.py compares every function with finite differences.
#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/job.hpp"

namespace cuexpr::conformance {
namespace {

struct Slopes {
  std::string formula;
  std::vector<Number> x;
  std::vector<Number> expected;
  int order = 1;
};

void check_slopes(const std::vector<Slopes>& table, int last_places) {
  for_each_backend([&](const Backend& backend) {
    for (const DType type : {DType::Float32, DType::Float64}) {
      for (const auto& [formula, x, expected, order] : table) {
        Job job{.formula = formula, .inputs = {Argument::array("x", type, x)}};
        for (int step = 0; step < order; ++step) job.formula = "diff(" + job.formula + ", x)";
        Result result = run(backend, job).front();
        CHECK_MESSAGE(result.dtype == type, job.formula);
        REQUIRE(result.values.size() == expected.size());
        for (Number& value : result.values) value += 0;  // the sign of a zero slope is unspecified
        std::vector<Range> rows;
        for (const Number value : expected) {
          const bool is_rounded = value != 0 && std::isfinite(value);
          rows.push_back(Range::around(type, convert(type, value), is_rounded ? last_places : 0));
        }
        compare_rows(job, "", result, rows, "the closed form");
      }
    }
  });
}

TEST_SUITE("derivatives") {
  TEST_CASE("kinks, steps and ties") {
    check_slopes(
        {
            {"abs(x)", {-2, 0, 3}, {-1, 0, 1}},
            {"hypot(x, 0)", {-2, 0, 4}, {-1, 0, 1}},
            {"min(x, 2*x)", {-1, 0, 1}, {2, 1, 1}},
            {"max(2*x, x)", {-1, 0, 1}, {1, 2, 2}},
            {"fmax(log(x), 3*x)", {-1, 1}, {3, 3}},
            {"clip(x, 0, 1)", {-1, 0, 0.5, 1, 2}, {0, 1, 1, 1, 0}},
            {"smoothstep(0, 1, x)", {-infinity, 0, 0.5, 1, 2}, {0, 0, 1.5, 0, 0}},
            {"heaviside(x, 3*x)", {-1, 0, 1}, {0, 3, 0}},
            {"floor(x) + ceil(x) + trunc(x) + round(x) + sign(x) + x//2 + (x>1)", {1, 1.5}, {0, 0}},
            {"2*x", {1, not_a_number, infinity}, {2, 2, 2}},
        },
        0);
  }

  TEST_CASE("parts that don't vary give no NaN") {
    check_slopes(
        {
            {"x + inf*floor(x) + sqrt(-1.0)", {0, 1}, {1, 1}},
            {"if(x > 0, sqrt(x), -x)", {-1, 0, 4}, {-1, -1, 0.25}},
            {"if(x > 0, sqrt(x), -x)", {-1, 0, 4}, {0, 0, -0.03125}, 2},
            {"sqrt(max(x, 0))", {-1, 4}, {0, 0.25}},
            {"sqrt(max(x, 0))", {-1, 4}, {0, -0.03125}, 2},
            {"sqrt(max(x - 1, 0) + max(-x - 1, 0))", {-5, 0, 5}, {-0.25, 0, 0.25}},
            {"sqrt(if(x > 0, max(x - 1, 0), -x))", {-4, 0.5, 5}, {-0.25, 0, 0.25}},
            {"min(1/x^2, 4)", {0, 1}, {0, -2}},
        },
        0);
  }

  TEST_CASE("powers of zero and of negative numbers") {
    check_slopes(
        {
            {"x^0 + x^1 + x^2 + x^3", {-2, 0}, {9, 1}},
            {"x^3", {-2, 0}, {0, 0}, 5},
            {"x^-4", {-2, 2}, {0.125, -0.125}},
            {"x^(3/2)", {0, 4}, {0, 3}},
            {"x^0.5", {0, 4}, {infinity, 0.25}},
            {"x^(1 - 1)", {-2, 0}, {0, 0}},
            {"x^(2 - 1)", {-2, 0}, {0, 0}, 2},
            {"x^(2 + 1)", {-2, 0}, {-12, 0}, 2},
            {"0^x", {0.5, 2}, {0, 0}},
        },
        4);
  }

  TEST_CASE("large arguments") {
    const Number huge = 0x1p100L;
    for (const int order : {1, 2, 3}) {
      CAPTURE(order);
      const Number line = order == 1 ? 1 : 0;
      check_slopes({{"tanh(x)", {-huge, huge}, {0, 0}, order},
                    {"sigmoid(x)", {-huge, huge}, {0, 0}, order},
                    {"logaddexp(x, 1)", {-huge, huge}, {0, line}, order}},
                   0);
    }
    check_slopes({{"tanh(x)", {20}, {1 / std::pow(std::cosh(20.0L), 2)}},
                  {"asinh(x)", {huge}, {1 / huge}},
                  {"acosh(x)", {huge}, {1 / huge}},
                  {"hypot(x, 1)", {-huge}, {-1}},
                  {"atan2(x, 2.0^100)", {huge}, {0.5 / huge}}},
                 16);
  }

  TEST_CASE("special functions") {
    constexpr Number pi = std::numbers::pi_v<Number>;
    constexpr Number euler = std::numbers::egamma_v<Number>;
    constexpr Number at_half = -euler - 2 * std::numbers::ln2_v<Number>;
    constexpr Number apery = 1.2020569031595942853997L;
    check_slopes(
        {
            {"lgamma(x)", {1, 0.5, -1.5}, {-euler, at_half, at_half + 8 / 3.0L}},
            {"lgamma(x)", {infinity, -2, not_a_number}, {infinity, not_a_number, not_a_number}},
            {"lgamma(x)", {1, -0.5, -2}, {pi * pi / 6, pi * pi / 2 + 4, infinity}, 2},
            {"lgamma(x)", {1, -0.5}, {-2 * apery, 16 - 14 * apery}, 3},
            {"lgamma(x)", {1}, {8 * std::pow(pi, 6) / 63}, 6},
            {"gamma(x)", {1}, {euler * euler + pi * pi / 6}, 2},
            {"comp_ellint_1(x)", {0, 0x1p-40L}, {0, 0x1p-42L * pi}},
            {"comp_ellint_1(x)", {0}, {pi / 4}, 2},
            {"comp_ellint_2(x)", {0}, {-pi / 4}, 2},
            {"j1(x) + jn(-1, x)/2", {0}, {0.25}},
        },
        128);
  }
}

}  // namespace
}  // namespace cuexpr::conformance
