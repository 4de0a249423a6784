// Compares the ways in which a GPU can run an operation that is known only at run time.
#include <cuexpr/cuexpr.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "benchmark_main.hpp"
#include "experiments.hpp"
#include "options.hpp"
#include "report.hpp"

namespace compare {
namespace {

/// Finds a formula's mistakes, those of type included, without a GPU.
cuexpr::Formula checked_formula(const std::string& text) {
  const cuexpr::Formula formula{text};
  const std::array<float, 1> column{};
  cuexpr::Inputs inputs;
  for (const std::string& name : formula.variables({""})) inputs.emplace_back(name, column);
  if (inputs.empty()) throw std::runtime_error{"the formula has no variable, so no rows to time"};
  static_cast<void>(formula.result(inputs));
  return formula;
}

void write_file(const std::string& path, std::string_view text, std::ios::openmode mode) {
  std::ofstream file{path, mode};
  file << text;
  file.close();
  if (!file) throw std::system_error{errno, std::generic_category(), "cannot write " + path};
}

void run(const Options& options, const std::optional<cuexpr::Formula>& formula) {
  // A bad path is found before the wait, and old results stay until there are new ones.
  for (const std::string& path : {options.csv_file, options.svg_file}) {
    if (!path.empty()) write_file(path, "", std::ios::app);
  }

  Results results;
  results.gpu = cuexpr::gpus().front().name;
  if (!options.only_divergence) {
    results.comparisons =
        formula ? compare_on_formula(*formula, options.rows) : compare_on_suite(options.rows);
    print_means(results.comparisons);
  }
  if (!options.svg_file.empty()) write_file(options.svg_file, chart_of(results), std::ios::trunc);
  if (!formula) {
    results.divergences = measure_divergence(options.rows);
    print_divergences(results.divergences);
  }
  if (!options.csv_file.empty()) write_file(options.csv_file, csv_of(results), std::ios::trunc);
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try {
  const std::optional<compare::Options> options = compare::read_options(argc, argv);
  if (!options) return 0;
  // NVRTC's cache on disk would hide jit's set-up from the second run on.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  std::optional<cuexpr::Formula> formula;
  if (options->formula) formula = compare::checked_formula(*options->formula);
  return suite::run_on_gpu([&] { compare::run(*options, formula); });
} catch (const compare::UsageError& error) {
  std::fprintf(stderr, "error: %s\nTry dispatch_compare --help.\n", error.what());
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
