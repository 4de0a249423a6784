// A formula with its inputs, outputs and options, as the command line gives them.
#pragma once

#include "cli/bindings.hpp"
#include "cli/commands.hpp"

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// What the subcommands that take a formula make of their arguments.
struct Request {
  Formula formula;
  std::vector<std::string> outputs;    ///< One empty name stands for the last statement.
  std::vector<Binding> bindings;       ///< Only those that the outputs use.
  std::vector<std::string> missing{};  ///< The elements of files that stand for no value.
};

/// The text of FORMULA or @FILE.
std::string formula_text(const std::string& argument);

/// Throws if a binding has a type in place of values.
void check_sources(const std::vector<Binding>& bindings);
/// Writes a note for each that it drops.
void drop_unused_bindings(std::vector<Binding>& bindings, const std::set<std::string>& used);

/// What two formulas that share their inputs depend on.
Dependencies combined(Dependencies first, const Dependencies& second);

/// Whether -i gives a CSV or TSV file.
bool reads_table(const Arguments& arguments);
/// Throws if any is given.
void refuse_table_options(const TableOptions& table);

/// The bindings' names, after the headings or keys of a file.
std::vector<std::string> offered_names(const std::vector<Binding>& bindings,
                                       std::vector<std::string> in_file = {});

/// Throws if the outputs use a built-in constant where one of the `offered` names may be meant.
void refuse_doubtful_constants(const Formula& formula, const std::vector<std::string>& outputs,
                               std::vector<std::string> offered);

/// Parses the formula and its bindings, with a note for each binding that it has no use for. Names
/// that those leave open are bound to the arrays of the .npz file after -i, if there is one.
Request prepare_request(const Arguments& arguments);

/// Inputs, and the memory behind them.
struct LoadedInputs {
  Inputs inputs;
  std::vector<std::shared_ptr<const void>> owners;
};

/// An omitted range has its shape, and zeros that take no memory.
enum class RangeValues : std::uint8_t { Filled, Omitted };

/// Opens files and fills ranges, each along an axis of its own. A type becomes an empty array.
/// A file's array gets a mask if it has any of the `missing` numbers.
LoadedInputs load_inputs(const std::vector<Binding>& bindings, const Dependencies& uses,
                         const std::vector<std::string>& missing,
                         RangeValues ranges = RangeValues::Filled);

}  // namespace cuexpr::cli
