// The subcommands. Each throws Error, of kind Argument for bad usage.
#pragma once

#include "cli/tables/reading/table_layout.hpp"

#include <cuexpr/fit.hpp>
#include <cuexpr/options.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// What reductions and fits do with every row that looks like a total.
enum class Totals : std::uint8_t { Skip, Keep };

/// The options that only a CSV or TSV file takes.
struct TableOptions {
  std::optional<std::string> where;
  std::optional<std::string> delimiter;
  std::optional<std::string> decimal;
  std::optional<std::string> skip_rows;
  std::optional<io::ExtraCell> extra_cell;
  std::optional<Totals> totals;
  std::optional<std::string> columns;
  std::optional<std::string> encoding;
  std::optional<io::Hash> hash;
  std::optional<bool> has_units;
  bool append = false;
};

struct FitArguments {
  std::string target;
  std::vector<std::string> start;   ///< Each a list of NAME=NUMBER.
  std::vector<std::string> bounds;  ///< Each a list of NAME=LOWER:UPPER.
  std::optional<std::string> weights;
  std::optional<std::string> sigma;
  std::optional<std::string> axes;
  std::optional<std::string> residuals_file;
  std::optional<std::string> plot_file;
  bool has_details = false;
  FitOptions options;
};

/// What the user typed after a subcommand that takes a formula.
struct Arguments {
  std::string formula;                ///< FORMULA or @FILE.
  std::vector<std::string> bindings;  ///< Each NAME=SOURCE.
  std::optional<std::string> outputs;
  std::optional<std::string> output_file;
  bool overwrite = false;                 ///< The output may destroy an input.
  std::optional<std::string> input_file;  ///< "-" is standard input.
  TableOptions table;
  std::vector<std::string> missing;  ///< What else stands for a missing value in the inputs.
  std::optional<std::string> title;  ///< Of a plot.
  FitArguments fit;
  FormulaOptions formula_options;
  CallOptions call_options{.gpu_start_seconds = 0.3};
};

void eval(const Arguments& arguments);
/// For `eval` with a CSV or TSV file.
void eval_table(const Arguments& arguments);
void plot(const Arguments& arguments);
/// A plot's title: the formula on one line, without its comments.
std::string title_of(const Formula& formula);
/// Returns `path`, or throws if it is not that of a PNG file.
std::string picture_path(const std::string& path);
/// Returns whether it converged, or any of many did.
bool fit(const Arguments& arguments);
void explain(const Arguments& arguments);
void list_functions();
void list_devices();

}  // namespace cuexpr::cli
