// The one exception that the library throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace cuexpr {

enum class ErrorKind : std::uint8_t {
  Syntax,       ///< The text is not a formula, or is an ambiguous one.
  Name,         ///< An unknown function or output, or a missing input.
  Type,         ///< An operation or an output cannot take the type it is given.
  Shape,        ///< The arrays' shapes don't go together.
  Value,        ///< A literal or a scalar is out of range where it is used.
  Limit,        ///< One of the documented limits is exceeded.
  Argument,     ///< A call's arguments or options are unusable.
  Device,       ///< There is no usable GPU, or a CUDA call failed.
  OutOfMemory,  ///< Device memory ran out. The next call can succeed.
  File,         ///< A file cannot be read or written.
  Cancelled,    ///< The call's `progress` function returned false.
};

/// Where in a formula's text an error is. Lines and columns count from 1, columns in characters.
struct ErrorPosition {
  std::size_t line = 0;
  std::size_t column = 0;
  std::string excerpt;  ///< The source line, and under it a marker.
};

/// What the library throws. `what()` is the whole report: message, source excerpt and hint.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, std::string message, std::string hint = {}, ErrorPosition position = {});

  [[nodiscard]] ErrorKind kind() const noexcept { return details_->kind; }
  /// The cause in one line.
  [[nodiscard]] const std::string& message() const noexcept { return details_->message; }
  /// What to do about it, or empty.
  [[nodiscard]] const std::string& hint() const noexcept { return details_->hint; }
  /// 0 when the error has no place in the formula.
  [[nodiscard]] std::size_t line() const noexcept { return details_->position.line; }
  [[nodiscard]] std::size_t column() const noexcept { return details_->position.column; }

 protected:
  /// `cause`, with `prefix` before its message.
  Error(const std::string& prefix, const Error& cause)
      : Error(cause.kind(), prefix + cause.message(), cause.hint(), cause.details_->position) {}

 private:
  struct Details {
    ErrorKind kind;
    std::string message;
    std::string hint;
    ErrorPosition position;
  };
  std::shared_ptr<const Details> details_;  // shared, so that copying an exception cannot throw
};

}  // namespace cuexpr
