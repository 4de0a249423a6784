#include "cuda/faults_kernel.hpp"

#include <cuexpr/device.cuh>

#include <vector>

namespace cuexpr::testing {
namespace {

__global__ void call(FunctionView<double> function, double* values) {
  values[0] = function(values[0], values[1]);
}

}  // namespace

double call_in_kernel(const Formula& formula, double x0, double x1) {
  DeviceArray<double> values{std::vector{x0, x1}};
  const DeviceFunction<double> function{formula, {"x0", "x1"}};
  call<<<1, 1>>>(function.view(), values.data());
  return values.to_host()[0];
}

}  // namespace cuexpr::testing
