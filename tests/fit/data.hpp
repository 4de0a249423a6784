#pragma once

#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <string>
#include <vector>

namespace cuexpr::testing {

/// A model's values at evenly spaced x, with a wiggle that stands in for noise.
struct Curve {
  Curve(const std::string& model, double first, double last, int rows, double noise = 0) : y(rows) {
    for (int i = 0; i < rows; ++i) x.push_back(first + (last - first) * i / (rows - 1));
    Formula{model}.evaluate({{"x", x}}, y, {.device = Device::Cpu});
    for (int i = 0; i < rows; ++i) y[i] += noise * std::sin(1.0 * i * i);
  }

  [[nodiscard]] FitResult fit(const std::string& model, const StartValues& start,
                              DType dtype = DType::Float64, const FitOptions& options = {}) const {
    return cuexpr::fit(Formula{model, {.dtype = dtype}}, {{"x", x}}, y, start, options,
                       {.device = Device::Cpu});
  }

  std::vector<double> x;
  std::vector<double> y;
};

inline void check_close(const std::vector<double>& found, const std::vector<double>& expected,
                        double tolerance) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(found[i] == doctest::Approx(expected[i]).epsilon(tolerance).scale(0));
  }
}

}  // namespace cuexpr::testing
