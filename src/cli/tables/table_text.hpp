// The results of a formula over a table, as text.
#pragma once

#include "cli/files/host_array.hpp"
#include "cli/files/output_file.hpp"
#include "cli/notes.hpp"
#include "cli/tables/table_inputs.hpp"

#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cli {

struct TableResult {
  std::string name;
  io::HostArray values;  ///< One for each row or, without axes, one for all.
  /// Of an integer result whose `values` are float64, since some don't fit 64 bits.
  std::optional<io::HostArray> low_bits{};
  std::optional<io::HostArray> missing{};  ///< The values' mask, if they may be missing.
  std::int64_t skipped_totals = 0;  ///< The rows in which it is missing since they are totals.

  [[nodiscard]] bool is_missing(std::int64_t row) const {
    return missing && io::writable_data<bool>(*missing)[missing->view.shape().empty() ? 0 : row];
  }
  /// The values with their mask.
  [[nodiscard]] ArrayView view() const {
    return missing ? values.view.with_mask(missing->view) : values.view;
  }
};

struct TextStyle {
  char delimiter = ',';
  char decimal = '.';
  bool has_header = true;
  bool appends = false;          ///< Each line starts with the table's own cells.
  bool keeps_all_lines = false;  ///< Its blank lines and those above its header are written too.
  bool is_aligned = false;       ///< A run of delimiters is one, so no cell may be empty.
};

void write_table_text(io::OutputFile& file, const TableInputs& inputs,
                      const std::vector<TableResult>& results, const TextStyle& style,
                      ProgressLine& progress);

/// The first rows, aligned for a person to read.
std::string table_preview(const TableInputs& inputs, const std::vector<TableResult>& results,
                          bool appends);

}  // namespace cuexpr::cli
