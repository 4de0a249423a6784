#pragma once

#include "io/output_file.hpp"

#include <cstdio>
#include <string_view>

namespace cuexpr::cli {

/// Writes to standard output, and throws Error if the text doesn't get there.
inline void print(std::string_view text) {
  io::OutputFile output = io::OutputFile::standard_output();
  output.write(text);
  output.commit();
}

/// Writes "LABEL: MESSAGE" to standard error.
inline void report(const char* label, const char* message) {
  std::fprintf(stderr, "%s: %s\n", label, message);
}

}  // namespace cuexpr::cli
