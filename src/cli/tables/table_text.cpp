#include "cli/tables/table_text.hpp"

#include "cli/arrays/formats/text.hpp"
#include "cli/arrays/preview.hpp"
#include "cli/tables/whole_results.hpp"

#include <algorithm>
#include <cstdint>

namespace cuexpr::cli {
namespace {

// Goes through the file's rows that --where has kept.
class KeptRows {
 public:
  explicit KeptRows(const TableInputs& inputs)
      : reader_(inputs.table.rows()),
        kept_(inputs.kept ? io::writable_data<bool>(*inputs.kept) : nullptr) {}

  const io::RecordReader& next() {
    advance();
    if (kept_ == nullptr) return reader_;
    for (; !*kept_; ++kept_) advance();
    ++kept_;
    return reader_;
  }

  [[nodiscard]] std::string_view blank_lines_above() const {
    return unread_.substr(0, static_cast<std::size_t>(reader_.raw().data() - unread_.data()));
  }

  std::string_view blank_lines_at_end() {
    while (advance()) continue;
    return unread_;
  }

 private:
  bool advance() {
    unread_ = reader_.rest();
    return reader_.next();
  }

  io::RecordReader reader_;
  std::string_view unread_;  // what was left before the last advance
  const bool* kept_;
};

std::int64_t written_rows(const TableInputs& inputs, const std::vector<TableResult>& results,
                          bool appends) {
  const auto is_single = [](const TableResult& result) {
    return result.values.view.shape().empty();
  };
  return !appends && std::ranges::all_of(results, is_single) ? 1 : inputs.rows;
}

void append_result(std::string& text, const TableResult& result, std::int64_t row,
                   const TextStyle& style) {
  if (result.is_missing(row)) {
    if (style.is_aligned) text += "NA";
    return;
  }
  if (!result.low_bits && style.decimal == '.' &&
      (style.delimiter == ',' || style.delimiter == '\t')) {
    return io::append_cell_text(text, result.values.view, row);
  }
  std::string cell = result.low_bits ? io::cell_text(column_for_row(result, row), row)
                                     : io::cell_text(result.values.view, row);
  std::ranges::replace(cell, '.', style.decimal);
  text += io::quoted_if_needed(cell, style.delimiter);
}

// The table's own cells and a delimiter. They keep their bytes unless the row must be laid out
// anew, or `raw` is empty.
template <class Cells>
void append_own_cells(std::string& text, std::string_view raw, const Cells& cells,
                      const io::TableLayout& layout, char delimiter) {
  if (!raw.empty() && delimiter == layout.dialect.delimiter &&
      cells.size() == layout.headings.size()) {
    (text += raw) += delimiter;
    return;
  }
  for (std::size_t i = 0; i < layout.headings.size(); ++i) {
    const std::string cell = i < cells.size() ? io::quoted_if_needed(cells[i], delimiter) : "";
    text += cell.empty() && delimiter == ' ' && layout.dialect.is_aligned ? "\"\"" : cell;
    text += delimiter;
  }
}

// A line of a footer gets no results. It is padded only if it was as wide as the header.
void append_footer_row(std::string& text, const io::RecordReader& row,
                       const io::TableLayout& layout, char delimiter, std::size_t results) {
  if (row.cells().size() != layout.headings.size()) {
    text += row.raw();
    return;
  }
  append_own_cells(text, row.raw(), row.cells(), layout, delimiter);
  text.append(results - 1, delimiter);
}

// A row of units gets an empty cell for each result.
void append_units(std::string& text, const io::TableLayout& layout, const TextStyle& style,
                  std::size_t results) {
  io::RecordReader row{layout.units, layout.dialect, ""};
  row.next();
  if (style.keeps_all_lines) text.append(layout.units.begin(), row.raw().begin());
  append_footer_row(text, row, layout, style.delimiter, results);
}

}  // namespace

void write_table_text(io::OutputFile& file, const TableInputs& inputs,
                      const std::vector<TableResult>& results, const TextStyle& style,
                      ProgressLine& progress) {
  constexpr std::size_t block_bytes = 1 << 16;
  const io::TableLayout& layout = inputs.table.layout();
  const bool keeps_line_end =
      style.keeps_all_lines ? !layout.line_end.empty() : style.appends && layout.line_end == "\r\n";
  const std::string_view line_end = keeps_line_end ? layout.line_end : "\n";
  std::string text;
  if (style.has_header) {
    if (style.appends) {
      if (inputs.table.has_byte_order_mark()) text = "\xEF\xBB\xBF";
      if (style.keeps_all_lines) text = inputs.table.text_above_header();
      append_own_cells(text, layout.is_realigned ? "" : layout.raw_header, layout.headings, layout,
                       style.delimiter);
    }
    for (const TableResult& result : results) {
      if (&result != &results.front()) text += style.delimiter;
      text += io::heading_cell(result.name, style.delimiter);
    }
    text += line_end;
    if (style.appends && !layout.units.empty()) {
      append_units(text, layout, style, results.size());
      text += line_end;
    }
  }

  KeptRows own_rows{inputs};
  const std::int64_t rows = written_rows(inputs, results, style.appends);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::size_t start = text.size();
    if (style.appends) {
      const io::RecordReader& own = own_rows.next();
      if (style.keeps_all_lines) text += own_rows.blank_lines_above();
      if (inputs.table.is_in_footer(own)) {
        append_footer_row(text, own, layout, style.delimiter, results.size());
        text += line_end;
        continue;
      }
      append_own_cells(text, own.raw(), own.cells(), layout, style.delimiter);
    }
    for (const TableResult& result : results) {
      if (&result != &results.front()) text += style.delimiter;
      append_result(text, result, row, style);
    }
    if (text.size() == start) text += "\"\"";  // readers pass over an empty line
    text += line_end;
    if (text.size() >= block_bytes) {
      file.write(text);
      text.clear();
      progress.show_share(0.5 + 0.5 * static_cast<double>(row) / static_cast<double>(rows));
    }
  }
  file.write(text);
  if (style.keeps_all_lines) file.write(own_rows.blank_lines_at_end());
}

std::string table_preview(const TableInputs& inputs, const std::vector<TableResult>& results,
                          bool appends) {
  constexpr std::int64_t most_shown = 20;
  const std::vector<std::string>& headings = inputs.table.layout().headings;
  std::vector<std::vector<std::string>> lines(1);
  if (appends) lines[0] = headings;
  for (const TableResult& result : results) lines[0].push_back(result.name);

  KeptRows own_rows{inputs};
  const std::int64_t rows = written_rows(inputs, results, appends);
  for (std::int64_t row = 0; row < std::min(rows, most_shown); ++row) {
    std::vector<std::string>& line = lines.emplace_back();
    if (appends) {
      for (const std::string_view cell : own_rows.next().cells()) line.emplace_back(cell);
      line.resize(headings.size());
    }
    for (const TableResult& result : results) append_result(line.emplace_back(), result, row, {});
  }
  std::string text = aligned_cells(std::move(lines));
  if (rows > most_shown) {
    text += "... " + std::to_string(rows) + " rows in all; -o FILE or a pipe gets every one\n";
  }
  return text;
}

}  // namespace cuexpr::cli
