#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace compare {

struct Options {
  std::optional<std::string> formula;  ///< Without one, the suite.
  std::size_t rows = std::size_t{1} << 27U;
  std::string csv_file;
  std::string svg_file;
  bool only_divergence = false;
  bool help = false;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string_view usage();

/// Reads the arguments that follow the program's name, or throws UsageError.
Options read_options(std::span<char* const> arguments);

}  // namespace compare
