// Evaluates a formula on the GPU, or on the CPU if there is none, and checks the values.
#include <cuexpr/cuexpr.hpp>

#include <cstddef>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

std::vector<double> on_cpu(const cuexpr::Formula& formula, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  formula.evaluate({{"x", x}, {"k", 0.5}}, y);
  return y;
}

std::vector<double> on_gpu(const cuexpr::Formula& formula, const std::vector<double>& host_x) {
  const cuexpr::DeviceArray<double> x{host_x};
  cuexpr::DeviceArray<double> y{x.size()};
  formula.evaluate({{"x", x}, {"k", 0.5}}, y);
  return y.to_host();
}

void check(const std::vector<double>& x, const std::vector<double>& y) {
  for (std::size_t row = 0; row < x.size(); ++row) {
    // Every step is exact, so neither the device nor the compiler's flags can change the answer.
    if (y[row] != 0.5 * x[row] * x[row] + 1) {
      throw std::runtime_error{"row " + std::to_string(row) + " is " + std::to_string(y[row])};
    }
  }
}

}  // namespace

int main() {
  try {
    const cuexpr::Formula formula{"k*x*x + 1"};
    std::vector<double> x(1000);
    std::iota(x.begin(), x.end(), -500.0);

    const std::string no_gpu = cuexpr::why_no_gpu();
    check(x, no_gpu.empty() ? on_gpu(formula, x) : on_cpu(formula, x));
    std::cout << (no_gpu.empty() ? "Right on the GPU" : "Right on the CPU: " + no_gpu) << '\n';
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
