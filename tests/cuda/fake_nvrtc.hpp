#pragma once

#include <atomic>

namespace cuexpr::testing {

/// What the fake library's `fake_nvrtc_controls()` points to.
struct FakeNvrtc {
  bool (*fails)() = [] { return false; };  ///< Asked before each step of a compile.
  std::atomic<int> programs = 0;           ///< That are not yet destroyed.
};

}  // namespace cuexpr::testing
