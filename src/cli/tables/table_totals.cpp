#include "cli/tables/table_totals.hpp"

#include "cli/files/file_error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuexpr::cli {
namespace {

std::string lines_text(const std::vector<io::TotalRow>& rows) {
  constexpr std::size_t most_listed = 8;
  std::string text = rows.size() == 1 ? "line" : "lines";
  for (std::size_t i = 0; i < std::min(rows.size(), most_listed); ++i) {
    text += fmt::format("{} {}", i == 0 ? "" : ",", rows[i].line);
  }
  if (rows.size() > most_listed) text += fmt::format(" and {} more", rows.size() - most_listed);
  return text;
}

const char* kind_text(const std::vector<io::TotalRow>& rows) {
  return rows.size() == 1 ? "a total" : "totals or a footer";
}

}  // namespace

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
  throw io::error_quoting_file(
      ErrorKind::Value,
      fmt::format("{} of '{}' may be {}, and not data", lines_text(rows), table.name(),
                  kind_text(rows)),
      fmt::format("leave {0} out with --totals skip, or count {0} with --totals keep",
                  rows.size() == 1 ? "it" : "them"));
}

std::string left_out_note(const std::vector<io::TotalRow>& rows) {
  return fmt::format("{} {} left out of reductions and fits, as {}", lines_text(rows),
                     rows.size() == 1 ? "is" : "are", kind_text(rows));
}

}  // namespace cuexpr::cli
