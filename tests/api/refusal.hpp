#pragma once

#include <doctest/doctest.h>
#include <cuexpr/error.hpp>

#include <initializer_list>
#include <string>
#include <string_view>

namespace cuexpr::testing {

/// Checks that `call` throws an Error of this kind, whose report has each of `words`.
template <class Call>
void check_refused(ErrorKind kind, std::initializer_list<std::string_view> words,
                   const Call& call) {
  try {
    call();
    FAIL_CHECK("nothing was thrown, for want of: ", std::string{*words.begin()});
  } catch (const Error& error) {
    const std::string report = error.what();
    INFO(report);
    CHECK(error.kind() == kind);
    for (const std::string_view word : words) CHECK(report.find(word) != std::string::npos);
  }
}

}  // namespace cuexpr::testing
