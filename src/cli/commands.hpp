// The subcommands. Each throws Error, of kind Argument for bad usage.
#pragma once

#include <cuexpr/options.hpp>

#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// What the user typed after a subcommand that takes a formula.
struct Arguments {
  std::string formula;                ///< FORMULA or @FILE.
  std::vector<std::string> bindings;  ///< Each NAME=SOURCE.
  std::optional<std::string> outputs;
  std::optional<std::string> output_file;
  FormulaOptions formula_options;
  CallOptions call_options;
};

void eval(const Arguments& arguments);
void explain(const Arguments& arguments);
void list_functions();
void list_devices();

}  // namespace cuexpr::cli
