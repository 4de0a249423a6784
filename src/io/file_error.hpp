#pragma once

#include <cuexpr/error.hpp>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace cuexpr::io {

/// The reason that the last system call gave for failing.
inline std::string system_cause() { return std::generic_category().message(errno); }

inline Error read_error(const std::string& path, const std::string& cause, std::string hint = {}) {
  return {ErrorKind::File, "cannot read '" + path + "': " + cause, std::move(hint)};
}

inline Error write_error(const std::string& path, const std::string& cause) {
  return {ErrorKind::File, "cannot write '" + path + "': " + cause};
}

}  // namespace cuexpr::io
