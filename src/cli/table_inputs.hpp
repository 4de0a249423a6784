// A table's columns as the inputs of a formula.
#pragma once

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/notes.hpp"
#include "io/table.hpp"

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// The columns that a job uses, in the rows that --where keeps, and the scalars beside them.
struct TableInputs {
  io::Table table;
  Inputs scalars;
  std::vector<io::TableColumn> columns{};
  std::int64_t rows = 0;
  std::optional<io::HostArray> kept{};  ///< With --where, a bool for each row of the file.
  std::int64_t undecided_rows = 0;      ///< Those that --where dropped for an empty cell.
  std::int64_t blank_lines = 0;         ///< Between the file's rows.
  bool ends_in_total = false;           ///< The last row is labelled as a total, and is kept.

  [[nodiscard]] Inputs inputs() const;
};

/// Reads the table after -i. The job's bindings are ignored for those of `arguments`, which --where
/// may use too. Throws Error, also if a reduction would meet an empty cell.
TableInputs read_table_inputs(const Arguments& arguments, const Job& job, ProgressLine& progress);

/// The name that holds the value of the last statement, if one does.
std::optional<std::string> last_assigned_name(const Formula& formula);

/// A bool for each row, true where an input of `output` is missing; or nothing if none is.
std::optional<io::HostArray> missing_rows(const TableInputs& inputs, const Formula& formula,
                                          const std::string& output);

/// The inputs and built-in constants that the last statement depends on.
std::set<std::string> names_used(const Formula& formula);

/// Leaves out each row that has an empty cell, and returns their number. `kept` is not updated.
std::int64_t drop_incomplete_rows(TableInputs& inputs);

/// "1 row" or "2 rows".
std::string rows_text(std::int64_t count);

/// Notes on what was left out of the file, or might be read otherwise than it was meant.
void report_reading_notes(const TableInputs& inputs);

}  // namespace cuexpr::cli
