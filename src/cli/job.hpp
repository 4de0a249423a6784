#pragma once

#include "cli/commands.hpp"
#include "cli/source.hpp"

#include <cuexpr/formula.hpp>

#include <memory>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// What the subcommands that take a formula make of their arguments.
struct Job {
  Formula formula;
  std::vector<std::string> outputs;  ///< One empty name stands for the last statement.
  std::vector<Binding> bindings;     ///< Only those that the outputs use.
};

/// Parses the formula and its bindings, with a note for each binding that it has no use for.
Job prepare_job(const Arguments& arguments);

/// Inputs, and the memory behind them.
struct LoadedInputs {
  Inputs inputs;
  std::vector<std::shared_ptr<const void>> owners;
};

/// Opens files and fills ranges, each along an axis of its own. A type becomes an empty array.
LoadedInputs load_inputs(const std::vector<Binding>& bindings);

}  // namespace cuexpr::cli
