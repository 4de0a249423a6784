#include <cuexpr/fit.hpp>

#include "api/refusal.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE("without Eigen, fitting says how to get it") {
  const std::vector<double> y{1, 2};
  check_refused(ErrorKind::Argument, {"Eigen", "libeigen3-dev"},
                [&] { return fit(Formula{"a"}, {}, y, {{"a", 0}}); });
}

}  // namespace
}  // namespace cuexpr::testing
