// A table's columns as the inputs of a formula.
#pragma once

#include "cli/commands.hpp"
#include "cli/notes.hpp"
#include "cli/request.hpp"
#include "cli/tables/reading/table.hpp"

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cuexpr::cli {

using NameSet = std::set<std::string>;

/// The columns that a request uses, in the rows that --where keeps, and the other inputs.
struct TableInputs {
  io::Table table;
  LoadedInputs beside;  ///< Scalars, and arrays to look up in.
  std::vector<io::TableColumn> columns{};
  std::int64_t rows = 0;
  std::optional<io::HostArray> kept{};  ///< A bool for each row of the file, or all of them.
  std::int64_t undecided_rows = 0;      ///< Those that --where dropped since it is missing there.
  std::int64_t blank_lines = 0;         ///< Between the file's rows.
  std::int64_t hidden_rows = 0;         ///< Comments that have the form of a row.
  std::vector<io::TotalRow> totals{};   ///< Those of the rows that no reduction may see.
  std::string totals_note{};            ///< Which lines the reductions leave out, if any.

  [[nodiscard]] Inputs inputs() const;
  /// Whether a total among the rows would change the results of the others.
  [[nodiscard]] bool reads_other_rows(const Dependencies& uses) const;
};

/// Is given all the names that the table and the command line offer.
using NameCheck = std::function<void(const std::vector<std::string>&)>;

/// Reads the table after -i, for work that needs a value for each of the `wanted` names. Throws
/// Error, also if a reduction would meet a row that may be a total.
TableInputs read_table_inputs(const Arguments& arguments, std::vector<std::string> wanted,
                              const Dependencies& uses, const NameCheck& check_names,
                              ProgressLine& progress);

/// Nobody chose the columns' types, so integers are unbounded unless --dtype chooses one.
FormulaOptions options_for_table(const Arguments& arguments);

/// "1 row" or "2 rows".
std::string rows_text(std::int64_t count);

/// Notes on the lines of the file that were not taken as rows.
void report_skipped_lines(const TableInputs& inputs);
/// Notes on the rows that were left out, or might be read otherwise than they were meant.
void report_row_notes(const TableInputs& inputs);
/// Notes on the gaps in the columns, for work with a reduction.
void report_skipped_values(const TableInputs& inputs);

}  // namespace cuexpr::cli
