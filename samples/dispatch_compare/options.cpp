#include "options.hpp"

#include <fmt/core.h>

#include <charconv>

namespace compare {
namespace {

std::size_t read_rows(std::string_view text) {
  constexpr std::size_t most_rows = std::size_t{1} << 36U;  // one launch can cover them
  std::size_t rows = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rows);
  if (error != std::errc{} || end != text.data() + text.size() || rows == 0 || rows > most_rows) {
    throw UsageError{
        fmt::format("--rows needs a whole number from 1 to {}, not '{}'", most_rows, text)};
  }
  return rows;
}

void require_consistent(const Options& options) {
  if (options.only_divergence && options.formula) {
    throw UsageError{"--divergence makes its own formulas, so it takes none"};
  }
  if (options.only_divergence && !options.svg_file.empty()) {
    throw UsageError{"--svg charts the comparison that --divergence leaves out"};
  }
  if (!options.only_divergence && !options.formula && options.rows % 4 != 0) {
    throw UsageError{"the suite's functors need --rows to be a multiple of 4"};
  }
}

}  // namespace

std::string_view usage() {
  return R"(usage: dispatch_compare [FORMULA] [--rows N] [--csv FILE] [--svg FILE] [--divergence]

Checks and times each way of running a formula on a GPU, in float32 and float64:

  functor   compiled beforehand, as a template argument (the suite only)
  jit       compiled at run time by NVRTC
  switch    cuexpr's interpreter, with several rows a thread
  pointers  the same bytecode, through a table of device functions
  virtual   a tree of objects with a virtual evaluate
  textbook  a stack machine with one row a thread

Each variable of FORMULA is an array of random numbers from 0.2 to 1. Without a FORMULA it runs the
benchmark suite, and then gives each row its own formula, to show what divergence costs.

  --rows N      rows in each array (default 134217728; divergence uses at most 16777216)
  --csv FILE    write every measurement
  --svg FILE    draw a chart of the strategies' ratios
  --divergence  run only the divergence experiment
  -h, --help    show this text
)";
}

Options read_options(std::span<char* const> arguments) {
  Options options;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index];
    const auto value = [&]() -> std::string_view {
      ++index;
      if (index < arguments.size() && *arguments[index] != '\0') return arguments[index];
      throw UsageError{fmt::format("{} needs a value", word)};
    };
    if (word == "-h" || word == "--help") {
      options.help = true;
      return options;
    }
    if (word == "--rows") {
      options.rows = read_rows(value());
    } else if (word == "--csv") {
      options.csv_file = value();
    } else if (word == "--svg") {
      options.svg_file = value();
    } else if (word == "--divergence") {
      options.only_divergence = true;
    } else if (word.starts_with("--")) {
      throw UsageError{fmt::format("unknown option {}", word)};
    } else if (options.formula) {
      throw UsageError{fmt::format("'{}' is a second formula; put a formula in quotes", word)};
    } else {
      options.formula = word;
    }
  }
  require_consistent(options);
  return options;
}

}  // namespace compare
