// Errors that point into a formula's text.
#pragma once

#include <cuexpr/error.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cuexpr::syntax {

/// A run of bytes in a formula's text.
struct Span {
  std::uint32_t offset = 0;
  std::uint32_t length = 0;

  [[nodiscard]] std::string_view in(std::string_view text) const {
    return text.substr(offset, length);
  }
};

/// Throws an Error with the line, the column and an excerpt of `text` that marks `span`.
[[noreturn]] void fail_at(std::string_view text, Span span, ErrorKind kind, std::string message,
                          std::string hint = {});

/// "did you mean 'sin'?" for the candidate closest to `name`, or empty if none is close.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

/// `name` in quotes for a message, shortened if it is long, with control characters escaped.
std::string quoted(std::string_view name);

}  // namespace cuexpr::syntax
