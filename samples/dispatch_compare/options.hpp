// What dispatch_compare's command line asks for.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>

namespace compare {

struct Options {
  std::optional<std::string> formula;  ///< Without one, the suite is run.
  std::size_t rows = std::size_t{1} << 27U;
  std::string csv_file;
  std::string svg_file;
  bool only_divergence = false;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads main's arguments, or throws UsageError. For --help, it prints the help and returns
/// nothing.
std::optional<Options> read_options(int argc, const char* const* argv);

}  // namespace compare
