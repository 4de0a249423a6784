#include "cli/tables/reading/table.hpp"

#include "cli/files/file_error.hpp"
#include "cli/tables/reading/header_alignment.hpp"
#include "cli/tables/reading/table_bytes.hpp"
#include "cli/tables/reading/table_footer.hpp"
#include "cli/tables/reading/units_row.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace cuexpr::io {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string headings_hint(const TableLayout& layout) {
  if (layout.raw_header.empty()) return "it is not among --columns";
  constexpr std::size_t most_listed = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(layout.headings.size(), most_listed); ++i) {
    list += fmt::format("{}'{}'", i == 0 ? "" : ", ", excerpt(layout.headings[i]));
  }
  return fmt::format("line {} has {}{}; if that is not the header, give --skip-rows or --delimiter",
                     layout.header_line, list,
                     layout.headings.size() > most_listed ? " and more" : "");
}

std::string unknown_columns_hint(const TableLayout& layout, const std::vector<std::string>& names) {
  std::map<std::string, std::string_view> by_loose_name;
  for (const std::string& heading : layout.headings) {
    by_loose_name.emplace(loose_name(heading), heading);
  }
  std::vector<std::string_view> similar;
  for (const std::string& name : names) {
    const auto match = by_loose_name.find(loose_name(name));
    if (match != by_loose_name.end()) similar.push_back(match->second);
  }
  if (similar.empty()) return headings_hint(layout);
  return fmt::format("did you mean `{}`?", fmt::join(similar, "` and `"));
}

}  // namespace

Table::Table(const std::string& path, const TableSettings& settings,
             const std::vector<std::string>& wanted)
    : name_(path == "-" ? "standard input" : path),
      file_(read_table_text(path, name_, settings.encoding)),
      decimal_(settings.decimal),
      missing_(settings.missing),
      may_round_(settings.may_round),
      threads_(settings.threads) {
  const std::string_view text =
      file_.bytes.substr(has_byte_order_mark() ? byte_order_mark.size() : 0);
  layout_ = find_layout(text, name_, settings, wanted);
  find_units(layout_, name_, settings, wanted);
  if (!settings.columns) align_header(layout_, name_, settings.extra_cell, wanted);
  find_footer(layout_);
  if (RecordReader first = rows(); !settings.hash && first.next()) {
    may_have_hash_labels_ = cell_value(first.cell(0), '.').kind == CellValue::Kind::Text &&
                            !is_number_cell(first.cell(0));
  }
  for (const std::string& cell : missing_) {
    const CellValue value = cell_value(cell, '.');
    if (value.is_number()) missing_numbers_.push_back(value);
  }
  for (const std::string& heading : layout_.headings) {
    positions_.emplace(heading, positions_.size());
  }
}

bool Table::has_byte_order_mark() const { return file_.bytes.starts_with(byte_order_mark); }

std::string_view Table::text_above_header() const {
  return file_.bytes.substr(
      0, static_cast<std::size_t>(layout_.raw_header.data() - file_.bytes.data()));
}

bool Table::has_column(const std::string& name) const { return positions_.contains(name); }

std::size_t Table::position_of(const std::string& name) const {
  return positions_.find(name)->second;
}

RecordReader Table::rows() const {
  return {layout_.body, layout_.dialect, name_, layout_.body_line};
}

std::vector<std::size_t> Table::positions_of(const std::vector<std::string>& names) const {
  std::vector<std::size_t> positions;
  std::vector<std::string> unknown;
  for (const std::string& name : names) {
    if (positions_.count(name) > 1) {
      throw read_error(
          name_, fmt::format("line {} has more than one column '{}'", layout_.header_line, name),
          "rename one of them");
    }
    if (has_column(name)) {
      positions.push_back(position_of(name));
    } else {
      unknown.push_back(name);
    }
  }
  if (!unknown.empty()) refuse_unknown_columns(unknown);
  return positions;
}

void Table::refuse_unknown_columns(const std::vector<std::string>& names) const {
  const auto is_ascii = [](const std::string& name) {
    return std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
  };
  if (!is_utf8(layout_.raw_header) && !std::ranges::all_of(names, is_ascii)) {
    throw read_error(name_, fmt::format("the header on line {} is not UTF-8", layout_.header_line),
                     "name its encoding, as in --encoding windows-1252");
  }
  const std::string listed = fmt::format("'{}'", fmt::join(names, "' or '"));
  if (std::ranges::all_of(layout_.headings, is_number_cell)) {
    throw error_quoting_file(ErrorKind::Name,
                             fmt::format("'{}' has no header, and so no column {}", name_, listed),
                             "name its columns, as in --columns a,b,c");
  }
  throw error_quoting_file(ErrorKind::Name, fmt::format("'{}' has no column {}", name_, listed),
                           unknown_columns_hint(layout_, names));
}

bool Table::hides_row(const RecordReader& comment) const {
  if (!could_be_row(comment, layout_)) return false;
  if (!may_have_hash_labels_) return true;
  throw read_error(
      name_,
      fmt::format("line {} may be a comment, or a row whose label starts with '#'", comment.line()),
      "say which with --hash comment or --hash data");
}

// Some programs end the header, or every row, with a delimiter. One row alone that has an extra
// cell is refused even if it is empty: an unquoted 1,234 may have pushed the others along.
void Table::check_odd_width(const RecordReader& row) const {
  const std::span cells{row.cells()};
  const std::span headings{layout_.headings};
  const bool is_longer = cells.size() > headings.size();
  if (cells.size() == layout_.usual_width &&
      (is_longer ? std::ranges::all_of(cells.subspan(headings.size()), is_blank_cell)
                 : std::ranges::all_of(headings.subspan(cells.size()), is_blank_cell))) {
    return;
  }
  const char* remedy = is_longer ? "a cell that holds the delimiter needs quotes"
                                 : "an empty cell needs its delimiter too";
  if (layout_.dialect.is_aligned) {
    remedy =
        "between spaces, a cell or a heading of several words needs quotes, and a gap needs NA";
  }
  if (cells.size() == layout_.usual_width && cells.size() == headings.size() + 1) {
    remedy =
        "if each row starts with a row name, give --extra-cell first; otherwise a cell that holds "
        "the delimiter needs quotes";
  }
  if (row.raw().find('#') != std::string_view::npos)
    remedy = "a comment needs a line of its own, with '#' at its very start";
  throw read_error(
      name_,
      fmt::format("line {} has {} cell{}, but {} has {}", row.line(), cells.size(),
                  cells.size() == 1 ? "" : "s",
                  layout_.raw_header.empty()
                      ? "--columns"
                      : fmt::format("the header on line {}", layout_.header_line),
                  headings.size()),
      fmt::format("{}; if the header is misread, give --skip-rows or --delimiter", remedy));
}

std::string Table::describe_cell(const RecordReader& row, std::size_t position) const {
  return fmt::format("'{}' on line {}, column {} ('{}'),", excerpt(trimmed(row.cell(position))),
                     row.line(), position + 1, layout_.headings[position]);
}

}  // namespace cuexpr::io
