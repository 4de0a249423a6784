// Evaluates a formula over arrays. This is plain C++: it needs neither nvcc nor a CUDA header.
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

int main() try {
  const cuexpr::Formula formula{"a*sin(b) + c"};

  constexpr std::size_t count = 100'000;
  std::vector<float> a(count), b(count), result(count);
  for (std::size_t row = 0; row < count; ++row) {
    a[row] = 1 + static_cast<float>(row) / count;
    b[row] = static_cast<float>(row) / 1000;
  }

  if (const std::string reason = cuexpr::why_no_gpu(); reason.empty()) {
    const cuexpr::DeviceArray<float> device_a{a}, device_b{b};
    cuexpr::DeviceArray<float> device_result(count);
    formula.evaluate({{"a", device_a}, {"b", device_b}, {"c", 2.0}}, device_result);
    result = device_result.to_host();  // waits for the GPU
  } else {
    std::printf("There is no GPU, so this runs on the CPU: %s\n", reason.c_str());
    formula.evaluate({{"a", a}, {"b", b}, {"c", 2.0}}, result);
  }

  for (std::size_t row = 0; row < count; ++row) {
    const float expected = a[row] * std::sin(b[row]) + 2;
    if (!(std::abs(result[row] - expected) < 1e-5F)) {  // written so that NaN fails
      std::fprintf(stderr, "error: row %zu is %g, not %g\n", row, result[row], expected);
      return 1;
    }
  }
  std::printf("%s is right in all %zu rows\n", formula.text().c_str(), count);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
