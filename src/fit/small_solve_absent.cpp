#include <cuexpr/error.hpp>

#include "fit/small_solve.hpp"

namespace cuexpr::fitting {

void require_solver() {
  throw Error{ErrorKind::Argument, "fitting needs Eigen, and cuexpr was built without it",
              "install Eigen 3.4 or later (on Debian or Ubuntu: apt-get install libeigen3-dev), "
              "and build cuexpr again"};
}

bool solve_scaled(std::span<const double> /*triangle*/, std::span<const double> /*scales*/,
                  double /*ridge*/, std::span<double> /*sides*/) {
  require_solver();
  return false;
}

}  // namespace cuexpr::fitting
