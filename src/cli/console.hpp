// Standard output and standard error, as the command writes to them.
#pragma once

#include "cli/files/output_file.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace cuexpr::cli {

/// Writes to standard output, and throws Error if the text doesn't get there.
inline void print(std::string_view text) {
  io::OutputFile output = io::OutputFile::standard_output();
  output.write(text);
  output.commit();
}

/// Writes "LABEL: MESSAGE" to standard error. A terminal gets the label in colour.
inline void report(const char* label, const char* message) {
  const char* no_colour = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe)
  if (isatty(STDERR_FILENO) == 0 || (no_colour != nullptr && *no_colour != '\0')) {
    std::fprintf(stderr, "%s: %s\n", label, message);
  } else {
    const char* colour = std::string_view{label} == "error" ? "1;31" : "1;36";
    std::fprintf(stderr, "\x1b[%sm%s:\x1b[0m %s\n", colour, label, message);
  }
}

inline void note(const std::string& message) { report("note", message.c_str()); }

}  // namespace cuexpr::cli
