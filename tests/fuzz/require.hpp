#pragma once

#include <cuexpr/error.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace cuexpr::fuzzing {

/// Stops the fuzzer, which then saves the input.
inline void require(bool holds, const char* promise) {
  if (holds) return;
  static_cast<void>(std::fprintf(stderr, "broken promise: %s\n", promise));
  std::abort();
}

/// An error must not pass on the input's control characters, which a terminal would obey.
inline void require_readable(const Error& error) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  require(!error.message().empty(), "an error has a message");
  require(std::ranges::none_of(error.message() + error.hint(), is_control),
          "a message and a hint have no control characters");
}

/// False if the action threw Error, which `inspect` then sees. Any other exception ends the run.
bool succeeds(const auto& action, const auto&... inspect) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    require_readable(error);
    (inspect(error), ...);
    return false;
  }
}

}  // namespace cuexpr::fuzzing
