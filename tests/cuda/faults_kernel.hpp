#pragma once

#include <cuexpr/formula.hpp>

namespace cuexpr::testing {

/// Makes a DeviceFunction of `x0` and `x1`, and calls it in a kernel.
double call_in_kernel(const Formula& formula, double x0, double x1);

}  // namespace cuexpr::testing
