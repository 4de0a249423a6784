// Finding a table's decimal mark.
//
// Only a used cell that reads one way settles it. An unused column may hold dates, versions or
// lists, so it can cast doubt on the mark that the delimiter suggests, but never remove a doubt.
#include "cli/files/file_error.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace cuexpr::io {
namespace {

// Whether it is a date such as 31.01.2024, 31.01.24 or 01.2024.
bool is_dotted_date(std::string_view cell) {
  static constexpr auto patterns = std::to_array<std::string_view>(
      {"##.##.####", "#.#.####", "##.#.####", "#.##.####", "##.##.##", "##.19##", "##.20##",
       "#.19##", "#.20##", "##.##."});
  const auto fits = [](char letter, char wanted) {
    return wanted == '#' ? letter >= '0' && letter <= '9' : letter == wanted;
  };
  return std::ranges::any_of(
      patterns, [&](std::string_view pattern) { return std::ranges::equal(cell, pattern, fits); });
}

// What the first rows show, in all of their columns.
struct MarkSigns {
  std::set<MarkEvidence> numbers;
  bool has_dotted_dates = false;  // which go with decimal commas

  [[nodiscard]] bool has(MarkEvidence evidence) const { return numbers.contains(evidence); }
};

MarkSigns signs_in_first_rows(const Table& table) {
  constexpr int sampled_rows = 1000;
  struct Column {
    std::set<MarkEvidence> numbers;
    int dates = 0;
    int others = 0;
  };
  std::vector<Column> columns(table.layout().headings.size());
  RecordReader row = table.rows();
  for (int count = 0; count < sampled_rows && row.next(); ++count) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      // A unit or a time of day may follow.
      std::string_view cell = trimmed(row.cell(i));
      cell = cell.substr(0, std::min(cell.find(' '), cell.find("\u00A0")));
      if (cell.find_first_of("-0123456789") != 0) continue;
      columns[i].numbers.insert(mark_evidence(cell));
      ++(is_dotted_date(cell) ? columns[i].dates : columns[i].others);
    }
  }
  MarkSigns signs;
  for (Column& column : columns) {
    if (column.dates > 0 && column.others == 0) {
      signs.has_dotted_dates = true;
    } else {
      signs.numbers.merge(column.numbers);
    }
  }
  return signs;
}

// The cells of a used column in which every point has three digits after it.
struct DoubtfulColumn {
  bool has_points = false;
  bool has_padding = false;  // as in 2.500
  bool has_whole_numbers = false;
  bool has_large_whole_numbers = false;

  void add(std::string_view cell, MarkEvidence evidence) {
    if (evidence == MarkEvidence::PointOrNot) {
      has_points = true;
      has_padding = has_padding || trimmed(cell).ends_with('0');
    } else if (const CellValue value = cell_value(cell, '.');
               value.kind == CellValue::Kind::Integer) {
      has_whole_numbers = true;
      has_large_whole_numbers = has_large_whole_numbers || std::abs(value.real) >= 10;
    }
  }

  // Whoever writes three decimals writes 900 as 900.000, and whoever drops zeros writes 2.5.
  [[nodiscard]] bool looks_grouped() const {
    return has_points && (has_large_whole_numbers || (has_whole_numbers && has_padding));
  }
};

// Whether 1.234 might be a whole number. Semicolons come from the places where it is one, and
// commas or spaces between cells from the others. Any other file is judged by what it holds.
bool may_group_by_points(const Table& table, const std::vector<DoubtfulColumn>& used) {
  const TableLayout& layout = table.layout();
  if (layout.dialect.delimiter == ';') return true;
  const MarkSigns signs = signs_in_first_rows(table);
  if (signs.has(MarkEvidence::Comma)) return true;
  if ((layout.dialect.delimiter == ',' || layout.dialect.is_aligned) && layout.headings.size() > 1)
    return false;
  return signs.has_dotted_dates || signs.has(MarkEvidence::CommaOrNot) ||
         std::ranges::any_of(used, &DoubtfulColumn::looks_grouped);
}

}  // namespace

char Table::find_decimal_mark(const std::vector<std::size_t>& positions) const {
  std::string doubtful_point;
  std::string doubtful_comma;
  std::vector<DoubtfulColumn> columns(positions.size());
  for (RecordReader row = rows(); row.next() && !is_in_footer(row);) {
    check_width(row);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const std::string_view cell = row.cell(positions[i]);
      if (std::ranges::count(missing_, trimmed(cell)) > 0) continue;
      const MarkEvidence evidence = mark_evidence(cell);
      if (evidence == MarkEvidence::Point) return '.';
      if (evidence == MarkEvidence::Comma) return ',';
      columns[i].add(cell, evidence);
      if (evidence == MarkEvidence::None) continue;
      std::string& first = evidence == MarkEvidence::PointOrNot ? doubtful_point : doubtful_comma;
      if (first.empty()) first = describe_cell(row, positions[i]);
    }
  }
  const bool is_comma = !doubtful_comma.empty();
  if (!is_comma && (doubtful_point.empty() || !may_group_by_points(*this, columns))) return '.';
  throw read_error(
      name_,
      fmt::format("{} is ambiguous: its {} may be a decimal mark or group thousands",
                  is_comma ? doubtful_comma : doubtful_point, is_comma ? "comma" : "point"),
      "name the decimal mark with --decimal , or --decimal .");
}

char Table::decimal_mark() const {
  if (decimal_) return *decimal_;
  if (layout_.dialect.delimiter == ',') return '.';
  const MarkSigns signs = signs_in_first_rows(*this);
  const bool has_semicolons = layout_.dialect.delimiter == ';';
  if (signs.has(MarkEvidence::Point)) {
    return has_semicolons && signs.has(MarkEvidence::Comma) ? ',' : '.';
  }
  if (signs.has(MarkEvidence::Comma) || signs.has_dotted_dates) return ',';
  const bool has_marks = signs.has(MarkEvidence::PointOrNot) || signs.has(MarkEvidence::CommaOrNot);
  return has_semicolons && has_marks ? ',' : '.';
}

}  // namespace cuexpr::io
