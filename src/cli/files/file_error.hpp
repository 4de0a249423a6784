// Errors that name a file and the cause.
#pragma once

#include <cuexpr/error.hpp>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

namespace cuexpr::io {

/// The reason that the last system call gave for failing.
inline std::string system_cause() { return std::generic_category().message(errno); }

/// The start of some text from a file, short enough to quote.
std::string excerpt(std::string_view text);

/// An error that may quote a file. Control characters, which a terminal would obey, are escaped.
Error error_quoting_file(ErrorKind kind, std::string_view message, std::string_view hint = {});

inline Error read_error(const std::string& path, const std::string& cause,
                        std::string_view hint = {}) {
  return error_quoting_file(ErrorKind::File, "cannot read '" + path + "': " + cause, hint);
}

inline Error write_error(const std::string& path, const std::string& cause,
                         std::string_view hint = {}) {
  return error_quoting_file(ErrorKind::File, "cannot write '" + path + "': " + cause, hint);
}

}  // namespace cuexpr::io
