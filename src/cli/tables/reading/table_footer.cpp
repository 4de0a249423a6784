#include "cli/tables/reading/table_footer.hpp"

#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/records.hpp"
#include "cli/tables/reading/total_labels.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>

namespace cuexpr::io {
namespace {

bool holds_value(std::string_view cell) {
  const CellValue::Kind kind = cell_value(cell, '.').kind;
  return (kind != CellValue::Kind::Text && kind != CellValue::Kind::Empty) ||
         cell_value(cell, ',').is_number();
}

// A sentence may have a number after a comma, as "Source: ONS, 2024" has.
bool is_prose(const RecordReader& row, const TableLayout& layout) {
  const std::size_t width = row.cells().size();
  const bool is_ragged = width != layout.usual_width && width != layout.headings.size();
  return std::ranges::none_of(row.cells(), holds_value) ||
         (is_ragged && trimmed(row.cell(0)).find_first_of(" :") != std::string_view::npos);
}

bool may_be_total(const RecordReader& row) {
  const auto is_label = [](std::string_view cell) { return total_label(cell) != TotalLabel::None; };
  return is_blank_cell(row.cell(0)) || std::ranges::any_of(row.cells(), is_label);
}

}  // namespace

std::string_view last_lines(std::string_view text, char delimiter, std::size_t count) {
  const auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  const auto is_content = [delimiter](char letter) {
    return letter != delimiter && letter != '"' && static_cast<unsigned char>(letter) > ' ';
  };
  auto start = std::find_if(text.rbegin(), text.rend(), is_content);
  const auto end = std::find_if(start.base(), text.end(), is_line_end);
  for (; count > 0; --count) {
    start = std::find_if(std::find_if(start, text.rend(), is_content), text.rend(), is_line_end);
  }
  return {start.base(), end};
}

void find_footer(TableLayout& layout) {
  constexpr std::size_t sampled_lines = 50;
  constexpr std::int64_t most_footer_rows = 20;
  const std::string_view body = layout.body;
  const char* start = nullptr;  // just after the last row with values, if that may be a total
  std::int64_t rows_below = 0;
  RecordReader row{last_lines(body, layout.dialect.delimiter, sampled_lines), layout.dialect, ""};
  while (!row.rest().empty()) {
    try {
      if (!row.next()) break;
    } catch (const Error&) {
      start = nullptr;  // Bad quotes are reported when the rows are read.
      continue;
    }
    if (is_prose(row, layout)) {
      ++rows_below;
    } else {
      start = may_be_total(row) ? row.rest().data() : nullptr;
      rows_below = 0;
    }
  }
  if (start == nullptr || rows_below == 0 || rows_below > most_footer_rows) return;
  layout.footer = body.substr(static_cast<std::size_t>(start - body.data()));
}

}  // namespace cuexpr::io
