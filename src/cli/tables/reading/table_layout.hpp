// Finding a table's delimiter and header.
#pragma once

#include "cli/tables/reading/records.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// Which cell has no partner, where the header is one cell shorter or longer than the rows.
enum class ExtraCell : std::uint8_t { First, Last };

/// What a line that starts with `#` is.
enum class Hash : std::uint8_t { Comment, Data };

/// What the user has settled. The rest is found from the file.
struct TableSettings {
  std::optional<Dialect> dialect;
  std::optional<std::string> encoding;
  std::optional<char> decimal;
  std::optional<std::int64_t> skip_rows;
  std::optional<ExtraCell> extra_cell;
  std::optional<Hash> hash;
  std::optional<std::vector<std::string>> columns;  ///< The headings of a file that has none.
  std::vector<std::string> missing;                 ///< Further cells that stand for no value.
  std::optional<bool> has_units;  ///< Whether the row under the header is no data.
  bool may_round = false;         ///< A column of floats may round its large whole numbers.
  int threads = 0;                ///< The most that parse; 0 for every core.
};

struct TableLayout {
  Dialect dialect;
  std::vector<std::string> headings;  ///< Unquoted and trimmed.
  std::string_view raw_header;        ///< Empty if the file has none.
  bool is_realigned = false;          ///< `raw_header` is a cell off, and must be written anew.
  std::string_view line_end;          ///< The header's.
  std::int64_t header_line = 1;
  bool has_title = false;       ///< Text above the header was passed over unasked.
  std::size_t usual_width = 0;  ///< The number of cells that most rows have.
  std::string_view units;  ///< From the header's end to that of a row of units, if there is one.
  std::int64_t units_line = 0;
  std::string_view body;
  std::int64_t body_line = 2;
  std::string_view footer;  ///< The end of the body, whose rows are text and have no values.
};

/// A name without case, spaces, underscores and hyphens.
std::string loose_name(std::string_view name);

/// Whether a comment would be one of the rows, if its `#` were the start of a cell.
bool could_be_row(const RecordReader& comment, const TableLayout& layout);

/// The header is the early row that has most of the `wanted` names; failing that, the first that is
/// as wide as the rows below. It may be behind a `#`. Throws Error, naming `path`, if the text has
/// no row.
TableLayout find_layout(std::string_view text, const std::string& path,
                        const TableSettings& settings, const std::vector<std::string>& wanted);

}  // namespace cuexpr::io
