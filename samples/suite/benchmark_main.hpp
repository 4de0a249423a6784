#pragma once

#include <cuexpr/devices.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <exception>

namespace suite {

/// The body of a GPU benchmark's main. It names the card, or says why there is none.
template <class Benchmark>
int run_on_gpu(Benchmark benchmark) noexcept try {
  if (const std::string reason = cuexpr::why_no_gpu(); !reason.empty()) {
    fmt::print("There is no GPU to measure: {}.\n", reason);
    return 0;
  }
  fmt::print("{}\n", cuexpr::gpus().front().name);
  benchmark();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

}  // namespace suite
