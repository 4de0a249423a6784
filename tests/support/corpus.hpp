#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "support/skip.hpp"

namespace cuexpr::testing {

/// The folder of public formulas and files that CUEXPR_CORPUS names. Without that variable the
/// test is reported as skipped.
[[nodiscard]] inline std::optional<std::filesystem::path> corpus_or_skip() {
  const char* folder = std::getenv("CUEXPR_CORPUS");
  if (folder != nullptr && *folder != '\0') return folder;
  report_skip("CUEXPR_CORPUS is not set");
  return std::nullopt;
}

}  // namespace cuexpr::testing
