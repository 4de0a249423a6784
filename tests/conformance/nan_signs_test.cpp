// The reference allows a NaN either sign, but no formula may be able to tell back ends apart.
#include <doctest/doctest.h>

#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "conformance/harness/job.hpp"

namespace cuexpr::conformance {
namespace {

TEST_CASE("a computed NaN counts as positive, and a given one keeps its sign" *
          doctest::test_suite("cases")) {
  constexpr Number nan = std::numeric_limits<Number>::quiet_NaN();
  constexpr Number inf = std::numeric_limits<Number>::infinity();
  using Case = std::pair<std::string, std::vector<Number>>;
  for_each_backend([&](const Backend& backend) {
    for (const DType type : {DType::Float32, DType::Float64}) {
      for (const auto& [formula, expected] : {Case{"signbit(x)", {0, 1, 0, 1, 1}},
                                              {"signbit(-x)", {1, 0, 1, 0, 0}},
                                              {"signbit(x - x*2)", {0, 0, 0, 0, 0}},
                                              {"signbit(x*3)", {0, 0, 0, 1, 1}},
                                              {"signbit(copysign(x, -1))", {1, 1, 1, 1, 1}},
                                              {"copysign(2, x)", {2, -2, 2, -2, -2}},
                                              {"copysign(2, -sqrt(x))", {2, 2, -2, 2, 2}}}) {
        const Job job{.formula = formula,
                      .inputs = {Argument::array("x", type, {nan, -nan, inf, -1, -0.0L})}};
        CHECK_MESSAGE(run(backend, job).front().values == expected, job.formula);
      }
    }
  });
}

}  // namespace
}  // namespace cuexpr::conformance
