// The range of values that a plot shows.
#pragma once

#include <cstddef>
#include <limits>
#include <span>

namespace cuexpr::plot {

/// The values that a scale should cover. It is empty until it has a finite one.
struct Limits {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool cuts_low = false;  ///< Whether finite values lie below `low`.
  bool cuts_high = false;
  bool is_integral = true;

  [[nodiscard]] bool empty() const { return low > high; }
  void include(const Limits& other);
};

Limits finite_limits(std::span<const double> values);

/// Covers every finite value but those near a pole, which would flatten the rest. `values` are
/// samples of a function, in rows of `row_length`.
Limits readable_limits(std::span<const double> values, std::size_t row_length);

}  // namespace cuexpr::plot
