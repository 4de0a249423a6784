#pragma once

#include <doctest/doctest.h>
#include <cuexpr/error.hpp>

#include <string>

namespace cuexpr::testing {

/// Checks that `action` throws a file error that names the file and the cause.
template <class Action>
void check_file_error(const std::string& path, const std::string& cause, const Action& action) {
  CAPTURE(cause);
  try {
    action();
    FAIL_CHECK("nothing was thrown");
  } catch (const Error& error) {
    CAPTURE(error.message());
    CHECK(error.kind() == ErrorKind::File);
    CHECK(error.message().find(path) != std::string::npos);
    CHECK(error.message().find(cause) != std::string::npos);
  }
}

}  // namespace cuexpr::testing
