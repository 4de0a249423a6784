// Reading CSV and TSV files.
#pragma once

#include "cli/files/host_array.hpp"
#include "cli/files/input_file.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/records.hpp"
#include "cli/tables/reading/table_layout.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cuexpr::io {

class ColumnBuilder;

/// A column's arrays are writable, and spooled, so they can be larger than memory.
struct TableColumn {
  std::string name;
  HostArray values;                  ///< bool, int64, uint64 or float64. An empty cell holds 0.
  std::optional<HostArray> missing;  ///< True for each empty cell, if there is any.
  bool has_oversized = false;        ///< It holds a whole number beyond 64 bits.
  std::int64_t markers = 0;          ///< How many of its empty cells say so, as `NA` does.

  /// The values with their mask.
  [[nodiscard]] ArrayView view() const {
    return missing ? values.view.with_mask(missing->view) : values.view;
  }
};

/// A row that may not be data: a total, or a line of the footer below one.
struct TotalRow {
  std::int64_t index = 0;  ///< Among the rows of the columns.
  std::int64_t line = 0;
  bool is_certain = false;  ///< It is first or last, plainly labelled, and its numbers add up.
};

struct TableColumns {
  std::vector<TableColumn> columns;
  std::int64_t rows = 0;
  std::int64_t blank_lines = 0;  ///< Those that were passed over before the last row.
  std::int64_t hidden_rows = 0;  ///< Comments that have the form of a row.
  std::vector<TotalRow> footer;  ///< The last rows. Every cell of theirs counts as empty.
};

/// A file of delimited text. Every function throws Error on failure.
class Table {
 public:
  /// The path "-" is standard input. The `wanted` names help to tell the header from a title.
  Table(const std::string& path, const TableSettings& settings,
        const std::vector<std::string>& wanted);

  /// The path, or "standard input".
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const TableLayout& layout() const { return layout_; }
  [[nodiscard]] bool has_byte_order_mark() const;
  /// Every byte before the header.
  [[nodiscard]] std::string_view text_above_header() const;
  [[nodiscard]] bool has_column(const std::string& name) const;
  /// The place among the headings of a column that the table has.
  [[nodiscard]] std::size_t position_of(const std::string& name) const;

  /// Parses the named columns, and checks the width of every row. `progress` goes from 0 to 1.
  [[nodiscard]] TableColumns read(const std::vector<std::string>& names,
                                  const std::function<void(double)>& progress);
  /// The mark that `read` went by or, if it needed none, the one that the file suggests.
  [[nodiscard]] char decimal_mark() const;
  /// The rows as text, in step with the values that `read` gives.
  [[nodiscard]] RecordReader rows() const;
  [[nodiscard]] bool is_in_footer(const RecordReader& row) const {
    return !layout_.footer.empty() && row.raw().data() >= layout_.footer.data();
  }

 private:
  struct Block;

  /// The rows that start before `stop`, or nothing if they need a decimal mark and none is given.
  [[nodiscard]] std::optional<Block> parse_block(std::size_t start, std::size_t stop,
                                                 std::int64_t first_line,
                                                 std::optional<char> decimal,
                                                 const std::vector<std::size_t>& positions,
                                                 std::vector<CellValue> storage) const;
  void read_cells(const RecordReader& row, const std::vector<std::size_t>& positions, char decimal,
                  std::vector<CellValue>& values) const;
  [[nodiscard]] bool is_listed_as_missing(std::string_view cell, const CellValue& value) const;
  /// Whether a comment has the form of a row. Throws if it may well be one.
  [[nodiscard]] bool hides_row(const RecordReader& comment) const;
  [[noreturn]] void refuse_unknown_columns(const std::vector<std::string>& names) const;
  [[nodiscard]] RecordReader row_at(std::int64_t index) const;
  void check_exactness(const ColumnBuilder& column, std::size_t position) const;
  [[noreturn]] void refuse_cell(std::int64_t row_index, std::size_t position) const;
  [[nodiscard]] std::vector<std::size_t> positions_of(const std::vector<std::string>& names) const;
  void check_width(const RecordReader& row) const {
    if (row.cells().size() != layout_.headings.size()) check_odd_width(row);
  }
  void check_odd_width(const RecordReader& row) const;
  [[nodiscard]] char find_decimal_mark(const std::vector<std::size_t>& positions) const;
  [[nodiscard]] std::string describe_cell(const RecordReader& row, std::size_t position) const;

  std::string name_;
  MappedFile file_;
  TableLayout layout_;
  std::multimap<std::string, std::size_t> positions_;  // of each heading
  std::optional<char> decimal_;
  std::vector<std::string> missing_;
  std::vector<CellValue> missing_numbers_;  // those of them that are numbers
  bool may_have_hash_labels_ = false;       // whether a row's first cell could start with #
  bool may_round_;
  int threads_;
};

}  // namespace cuexpr::io
