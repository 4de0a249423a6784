#pragma once

#include <doctest/doctest.h>
#include <cuexpr/devices.hpp>

#include <cstdlib>
#include <string>
#include <string_view>

#include "support/skip.hpp"

namespace cuexpr::testing {

/// Whether a GPU is usable: `if (!gpu_or_skip()) return;`. Without one the test is reported as
/// skipped, or fails when CUEXPR_REQUIRE_GPU=1.
[[nodiscard]] inline bool gpu_or_skip() {
  const std::string reason = why_no_gpu();
  if (reason.empty()) return true;
  const char* required = std::getenv("CUEXPR_REQUIRE_GPU");
  if (required != nullptr && std::string_view{required} == "1") {
    FAIL_CHECK("CUEXPR_REQUIRE_GPU=1, but there is no GPU: ", reason);
  } else {
    report_skip("no GPU: " + reason);
  }
  return false;
}

}  // namespace cuexpr::testing
