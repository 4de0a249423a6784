// What the host tells a kernel that runs whole fits.
#pragma once

#include <cuexpr/detail/fit/marquardt.hpp>

namespace cuexpr::detail::fit {

inline constexpr int job_block_size = 128;

struct Job {
  Settings settings;
  Int64 count = 0;
  Int64 points = 0;
  void* records = nullptr;
};

/// A start value or a bound.
struct Start {
  const double* each = nullptr;  ///< One for each fit, or null.
  double common = 0;
};

}  // namespace cuexpr::detail::fit
