#include "cli/table_totals.hpp"

#include "io/file_error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuexpr::cli {

std::vector<io::TotalRow> rows_to_leave_out(const io::Table& table, const io::TableColumns& read,
                                            std::optional<Totals> choice) {
  // A footer holds no values, whatever the row above it is.
  std::vector<io::TotalRow> rows =
      choice == Totals::Keep ? read.footer : io::find_total_rows(table, read);
  if (choice) {
    for (io::TotalRow& row : rows) row.is_certain = true;
  }
  return rows;
}

void refuse_likely_totals(const io::Table& table, const std::vector<io::TotalRow>& rows) {
  if (std::ranges::all_of(rows, &io::TotalRow::is_certain)) return;
  const bool is_one = rows.size() == 1;
  throw io::error_quoting_file(
      ErrorKind::Value,
      fmt::format("{} of '{}' may be {}, and not data", lines_text(rows), table.name(),
                  is_one ? "a total" : "totals or a footer"),
      fmt::format("leave {0} out with --totals skip, or count {0} with --totals keep",
                  is_one ? "it" : "them"));
}

std::string lines_text(const std::vector<io::TotalRow>& rows) {
  constexpr std::size_t most_listed = 8;
  std::string text = rows.size() == 1 ? "line" : "lines";
  for (std::size_t i = 0; i < std::min(rows.size(), most_listed); ++i) {
    text += fmt::format("{} {}", i == 0 ? "" : ",", rows[i].line);
  }
  if (rows.size() > most_listed) text += fmt::format(" and {} more", rows.size() - most_listed);
  return text;
}

}  // namespace cuexpr::cli
