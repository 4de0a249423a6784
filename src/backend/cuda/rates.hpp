// Fixed rates, measured on Hopper, for choosing between CPU and GPU.
#pragma once

#include <algorithm>

namespace cuexpr::cuda {

inline constexpr double seconds_to_start = 100e-6;
inline constexpr double instructions_a_second = 8e12;

/// From or to pageable host memory.
inline double seconds_to_copy(double bytes, int threads) {
  constexpr double thread_bytes_a_second = 6e9;
  constexpr double bus_bytes_a_second = 36e9;
  return bytes / std::min(threads * thread_bytes_a_second, bus_bytes_a_second);
}

}  // namespace cuexpr::cuda
