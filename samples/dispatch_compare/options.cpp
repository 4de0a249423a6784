// Parses dispatch_compare's command line. CLI11 is slow to compile, so only this file includes it.
#include "options.hpp"

#include <CLI/CLI.hpp>

namespace compare {
namespace {

constexpr std::size_t most_rows = std::size_t{1} << 36U;  // One launch can cover this many.

constexpr const char* description =
    R"(Checks and times each way of running a formula on a GPU, in float32 and float64:

  functor      compiled beforehand, as a template argument (the suite only)
  jit          compiled at run time by NVRTC
  specialised  a user's kernel, with a DeviceFunction compiled into it
  switch       cuexpr's interpreter, with several rows a thread
  pointers     the same bytecode, through a table of device functions
  virtual      a tree of objects with a virtual evaluate
  textbook     a stack machine with one row a thread

Each variable of FORMULA is an array of random numbers from 0.2 to 1. Without a FORMULA it runs the
benchmark suite, and then gives each row its own formula, to show what divergence costs.
)";

}  // namespace

std::optional<Options> read_options(int argc, const char* const* argv) {
  const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  Options options;
  CLI::App app{description, "dispatch_compare"};
  CLI::Option* formula =
      app.add_option("FORMULA", options.formula, "In quotes, and after -- if it starts with -")
          ->check(not_empty);
  app.add_option("--rows", options.rows, "Rows in each array; divergence uses at most 16777216")
      ->check(CLI::Range(std::size_t{1}, most_rows).description(""))
      ->capture_default_str();
  app.add_option("--csv", options.csv_file, "Write every measurement to this file")
      ->check(not_empty);
  CLI::Option* svg =
      app.add_option("--svg", options.svg_file, "Chart the strategies' ratios in this file")
          ->check(not_empty);
  app.add_flag("--divergence", options.only_divergence, "Run only the divergence experiment")
      ->excludes(formula, svg);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError{error.what()};
  }
  if (!options.only_divergence && !options.formula && options.rows % 4 != 0) {
    throw UsageError{"the suite's functors need --rows to be a multiple of 4"};
  }
  return options;
}

}  // namespace compare
