#include "cli/tables/reading/header_alignment.hpp"

#include "cli/files/file_error.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace cuexpr::io {
namespace {

template <class Cells>
std::size_t width_without_blank_end(const Cells& cells) {
  return static_cast<std::size_t>(cells.rend() -
                                  std::find_if_not(cells.rbegin(), cells.rend(), is_blank_cell));
}

// What the first rows have in common.
struct RowShape {
  std::size_t rows = 0;
  std::size_t least_filled = 0;  // widths without the blank cells at the end
  std::size_t most_filled = 0;
  bool is_even = true;             // All have the usual width.
  bool may_have_row_names = true;  // The first cells differ, and are text or counting numbers.
  bool is_numbered = true;         // They count up from 0 or 1.
  bool starts_with_text = true;
  bool quotes_first_cell = true;
  bool has_number_second = false;
};

RowShape shape_of_first_rows(const TableLayout& layout, const std::string& path) {
  constexpr std::size_t sampled_rows = 200;
  RowShape shape{.least_filled = layout.usual_width};
  std::set<std::string, std::less<>> names;
  std::int64_t last_number = 0;
  RecordReader row{layout.body, layout.dialect, path, layout.body_line};
  for (; shape.rows < sampled_rows && row.next(); ++shape.rows) {
    const std::size_t filled = width_without_blank_end(row.cells());
    shape.least_filled = std::min(shape.least_filled, filled);
    shape.most_filled = std::max(shape.most_filled, filled);
    shape.is_even &= row.cells().size() == layout.usual_width;

    const std::string_view name = trimmed(row.cell(0));
    const CellValue number = cell_value(name, '.');
    const bool is_count = number.kind == CellValue::Kind::Integer && number.integer >= 0;
    const bool is_text = number.kind == CellValue::Kind::Text && !is_number_cell(name);
    const bool is_quoted = row.raw().starts_with('"');
    shape.may_have_row_names &= (is_count || is_text || is_quoted) && names.emplace(name).second;
    shape.is_numbered &=
        is_count && (number.integer - 1 == last_number || (shape.rows == 0 && number.integer == 0));
    last_number = number.integer;
    shape.starts_with_text &= is_text;
    shape.quotes_first_cell &= is_quoted;
    shape.has_number_second |= is_number_cell(row.cell(1));
  }
  return shape;
}

bool is_heading_of_text(std::string_view heading) {
  static const std::set<std::string> words{"category", "city",  "country", "date",    "datum",
                                           "item",     "label", "name",    "product", "region"};
  return words.contains(loose_name(heading));
}

// Whether the rows may start with a name that has no heading, as R's write.table leaves them.
bool may_lack_first_heading(const TableLayout& layout, const RowShape& shape,
                            bool is_last_heading_wanted) {
  // R quotes both the header and the row names, or neither.
  const bool quotes_header = layout.raw_header.starts_with('"');
  if (!shape.may_have_row_names || quotes_header != shape.quotes_first_cell) return false;
  if (shape.starts_with_text && shape.has_number_second &&
      is_heading_of_text(layout.headings.front())) {
    return false;
  }
  if (quotes_header || layout.dialect.delimiter == '\t' || layout.dialect.delimiter == ' ')
    return true;
  // Bare cells between commas are seldom R's, and nobody asks for a column that is all empty.
  return !is_last_heading_wanted && (shape.is_numbered || shape.starts_with_text);
}

// Whether each row has a value more than the header has cells, and starts as R's rows do.
bool surely_has_row_names(const TableLayout& layout, const RowShape& shape) {
  if (shape.rows == 0 || !shape.is_even || !shape.may_have_row_names ||
      layout.usual_width != layout.headings.size() + 1 || shape.most_filled != layout.usual_width) {
    return false;
  }
  if (layout.raw_header.starts_with('"')) return shape.quotes_first_cell;
  // Between commas, the cell too many may come of a decimal comma.
  const bool is_spaced = layout.dialect.delimiter == '\t' || layout.dialect.delimiter == ' ';
  return is_spaced && (shape.is_numbered || shape.starts_with_text) &&
         !is_heading_of_text(layout.headings.front());
}

enum class HeaderLength : std::uint8_t { Fits, Short, Long };

HeaderLength suspected_length(const TableLayout& layout, const RowShape& shape,
                              const std::vector<std::string>& wanted) {
  const std::size_t cells = layout.headings.size();
  const std::size_t named = width_without_blank_end(layout.headings);
  if (shape.rows == 0 || named == 0 || !shape.is_even) return HeaderLength::Fits;
  const bool rows_end_blank = shape.most_filled < layout.usual_width;

  if (layout.usual_width == cells + 1 && rows_end_blank) {
    const bool is_wanted = std::ranges::count(wanted, layout.headings[named - 1]) > 0;
    if (shape.most_filled > named || may_lack_first_heading(layout, shape, is_wanted)) {
      return HeaderLength::Short;
    }
  } else if (layout.usual_width == cells && shape.least_filled == named + 1) {
    // The header ends in a delimiter, so it is as wide as rows that have one value more.
    if (may_lack_first_heading(layout, shape, false)) return HeaderLength::Short;
  } else if (rows_end_blank && shape.most_filled + 1 == named) {
    const bool starts_unnamed = layout.headings.front().empty() || layout.headings.front() == "#";
    if (layout.usual_width < cells ? layout.usual_width == named
                                   : starts_unnamed && !shape.may_have_row_names) {
      return HeaderLength::Long;
    }
  }
  return HeaderLength::Fits;
}

}  // namespace

void align_header(TableLayout& layout, const std::string& path, std::optional<ExtraCell> extra_cell,
                  const std::vector<std::string>& wanted) {
  if (extra_cell == ExtraCell::Last) return;
  const RowShape shape = shape_of_first_rows(layout, path);
  const bool is_from_r = surely_has_row_names(layout, shape);
  if (!extra_cell && !is_from_r) {
    const HeaderLength length = suspected_length(layout, shape, wanted);
    if (length == HeaderLength::Fits) return;
    const bool is_short = length == HeaderLength::Short;
    throw read_error(
        path,
        fmt::format("the header on line {} may be one cell {}, which would shift the columns: a "
                    "blank at the end of the lines hides whether it is",
                    layout.header_line, is_short ? "short" : "long"),
        fmt::format(
            "give --extra-cell first if {}, or --extra-cell last if '{}' heads the first "
            "column",
            is_short ? "each row starts with a row name" : "the first heading has no column",
            excerpt(layout.headings.front())));
  }

  std::vector<std::string>& headings = layout.headings;
  const std::size_t named = width_without_blank_end(headings);
  if (layout.usual_width > headings.size() || shape.most_filled > named) {
    headings.insert(headings.begin(), "");
    if (headings.size() > layout.usual_width && headings.back().empty()) headings.pop_back();
  } else if (shape.most_filled < named && headings.size() > 1) {
    headings.erase(headings.begin());
  } else {
    throw read_error(path, "its header has a cell for each column", "leave out --extra-cell");
  }
  layout.is_realigned = !is_from_r;  // R knows its row names by the short header
}

}  // namespace cuexpr::io
