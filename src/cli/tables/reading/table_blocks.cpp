// Parsing a table's rows in blocks, on several threads.
//
// A block starts after a line break, on the guess that this is outside quotes. The blocks are then
// taken in order. One that doesn't start where the last ended, or that failed, is parsed again
// from the right place and line, so neither values nor errors depend on the guesses.
#include "cli/files/file_error.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/column_builder.hpp"
#include "cli/tables/reading/table.hpp"
#include "cli/tables/reading/total_labels.hpp"

#include <cuexpr/devices.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <utility>

namespace cuexpr::io {
namespace {

constexpr std::size_t table_block_bytes = std::size_t{1} << 18;
constexpr int most_table_threads = 8;  // more would only wait for the one that spools the columns

// Where a block ends: after a line break, unless the line is as long as a block itself.
std::size_t block_stop(std::string_view body, std::size_t start) {
  const std::string_view reach = body.substr(0, start + 2 * table_block_bytes);
  const std::size_t line_end = reach.find_first_of("\r\n", start + table_block_bytes);
  if (line_end == std::string_view::npos) return reach.size();
  return line_end + (body.substr(line_end).starts_with("\r\n") ? 2 : 1);
}

// A row has a delimiter or a line end after each cell, and at least one other byte.
std::size_t most_rows(const TableLayout& layout) {
  const std::size_t width = std::min(layout.usual_width, layout.headings.size());
  return layout.body.size() / (width + 1) + 1 + layout.footer.size();
}

std::string bad_cell_cause(std::string_view cell, CellValue::Kind kind, char decimal) {
  if (kind == CellValue::Kind::OutOfRange) return "is out of float64's range";
  if (kind != CellValue::Kind::Text) return "mixes true and false with numbers";
  if (!cell_value(cell, decimal == '.' ? ',' : '.').is_number()) return "is not a number";
  return fmt::format("is not a number with the decimal mark '{}' (see --decimal)", decimal);
}

// A total's label may stand in a column of years, and a dash where a sum makes no sense.
[[gnu::noinline]] bool is_text_of_total(const RecordReader& row, std::size_t position) {
  return total_label(row.cell(position)) >= TotalLabel::Mention ||
         total_label(row.cell(0)) >= TotalLabel::Foreign;
}

bool has_mark(const RecordReader& row, const std::vector<std::size_t>& positions) {
  const auto is_mark = [](char letter) { return letter == '.' || letter == ','; };
  return std::ranges::any_of(positions, [&](std::size_t position) {
    return std::ranges::any_of(row.cell(position), is_mark);
  });
}

}  // namespace

bool Table::is_listed_as_missing(std::string_view cell, const CellValue& value) const {
  const auto is_equal = [&](const CellValue& listed) {
    const bool are_whole = listed.kind == value.kind && value.kind != CellValue::Kind::Real;
    if ((listed.kind == CellValue::Kind::Complex) != (value.kind == CellValue::Kind::Complex))
      return false;
    if (std::isnan(listed.real)) return std::isnan(value.real);
    return listed.real == value.real && (!are_whole || listed.integer == value.integer);
  };
  return (value.is_number() && std::ranges::any_of(missing_numbers_, is_equal)) ||
         std::ranges::count(missing_, trimmed(cell)) > 0;
}

void Table::read_cells(const RecordReader& row, const std::vector<std::size_t>& positions,
                       char decimal, std::vector<CellValue>& values) const {
  const bool has_list = !missing_.empty();
  for (const std::size_t position : positions) {
    CellValue& value = values.emplace_back();
    read_cell(row.cell(position), decimal, value);
    if (has_list && is_listed_as_missing(row.cell(position), value)) {
      value = {.kind = CellValue::Kind::Empty, .is_marker = true};
    } else if (value.kind == CellValue::Kind::Text && is_text_of_total(row, position)) {
      value = {CellValue::Kind::Empty};
    }
  }
}

struct Table::Block {
  std::size_t start = 0;  // in the body
  std::size_t end = 0;
  std::vector<CellValue> cells{};  // row by row
  std::int64_t rows = 0;
  std::int64_t lines = 0;
  std::int64_t blank_lines = 0;  // above the last row
  std::int64_t blank_lines_at_end = 0;
  std::int64_t hidden_rows = 0;
  std::vector<TotalRow> footer{};  // with rows and lines counted from the block's start
};

std::optional<Table::Block> Table::parse_block(std::size_t start, std::size_t stop,
                                               std::int64_t first_line, std::optional<char> decimal,
                                               const std::vector<std::size_t>& positions,
                                               std::vector<CellValue> storage) const {
  Block block{start, start, std::move(storage)};
  block.cells.clear();
  block.cells.reserve(table_block_bytes / 8);
  RecordReader row{layout_.body.substr(start), layout_.dialect, name_, first_line};
  while (block.end < stop && row.next_even_if_blank()) {
    block.end = layout_.body.size() - row.rest().size();
    if (row.is_blank()) {
      if (!row.is_comment()) ++block.blank_lines_at_end;
      if (row.is_comment() && hides_row(row)) ++block.hidden_rows;
      continue;
    }
    if (is_in_footer(row)) {
      block.cells.insert(block.cells.end(), positions.size(), {CellValue::Kind::Empty});
      block.footer.push_back({block.rows, row.line() - first_line});
    } else {
      check_width(row);
      if (!decimal && has_mark(row, positions)) return std::nullopt;
      read_cells(row, positions, decimal.value_or('.'), block.cells);
    }
    ++block.rows;
    block.blank_lines += std::exchange(block.blank_lines_at_end, 0);
  }
  block.lines = row.next_line() - first_line;
  return block;
}

RecordReader Table::row_at(std::int64_t index) const {
  RecordReader row = rows();
  for (std::int64_t i = 0; i <= index; ++i) row.next();
  return row;
}

void Table::check_exactness(const ColumnBuilder& column, std::size_t position) const {
  if (may_round_ || column.first_real() < 0 || column.first_rounded() < 0) return;
  const RecordReader cause = row_at(column.first_real());
  const std::string_view cell = trimmed(cause.cell(position));
  const CellValue::Kind kind = cell_value(cell, decimal_.value_or('.')).kind;
  const bool mixes_signs = kind == CellValue::Kind::Integer || kind == CellValue::Kind::Unsigned;
  throw read_error(
      name_,
      fmt::format("{} would be rounded: the column is float64, since {}",
                  describe_cell(row_at(column.first_rounded()), position),
                  mixes_signs ? "it has both negative numbers and ones beyond int64"
                              : fmt::format("it has '{}' on line {}", excerpt(cell), cause.line())),
      "--dtype float64 accepts the rounding; to keep every digit, the column may hold only empty "
      "cells and whole numbers that all fit int64 or all fit uint64");
}

void Table::refuse_cell(std::int64_t row_index, std::size_t position) const {
  const RecordReader row = row_at(row_index);
  const std::string_view cell = row.cell(position);
  const char decimal = decimal_.value_or('.');
  const CellValue::Kind kind = cell_value(cell, decimal).kind;
  std::string hint;
  if (kind == CellValue::Kind::Text && !is_number_cell(cell)) {
    hint = "if it stands for a missing value, name it with --missing";
    if (row_index == 0 && layout_.raw_header.empty()) {
      hint += "; if the row is a header, pass over it with --skip-rows";
    } else if (row_index == 0 && layout_.units.empty()) {
      hint += "; if the row holds units, give --units";
    }
  }
  throw read_error(
      name_,
      fmt::format("{} {}", describe_cell(row, position), bad_cell_cause(cell, kind, decimal)),
      hint);
}

TableColumns Table::read(const std::vector<std::string>& names,
                         const std::function<void(double)>& progress) {
  const std::vector<std::size_t> positions = positions_of(names);
  const std::string_view body = layout_.body;
  const int threads = std::min(threads_ > 0 ? threads_ : cpu_threads(), most_table_threads);
  const auto guess = [&](std::size_t start, std::size_t stop, std::optional<char> decimal,
                         std::vector<CellValue> storage) {
    try {
      // A copy shares no cache line with what the spooling thread writes.
      return parse_block(start, stop, 1, decimal, std::vector{positions}, std::move(storage));
    } catch (const Error&) {
      return std::optional<Block>{};
    }
  };

  SpoolSpace space{names.size(), most_rows(layout_) * sizeof(double)};
  std::vector<ColumnBuilder> builders(names.size(), ColumnBuilder{space});
  TableColumns table;
  std::int64_t line = layout_.body_line;
  std::int64_t blank_lines_at_end = 0;
  std::vector<CellValue> spent;  // fresh memory for each block would cost a page fault every 4 KiB
  std::deque<std::future<std::optional<Block>>> guesses;
  for (std::size_t done = 0, stop = 0, guessed = 0; stop < body.size();) {
    stop = block_stop(body, stop);
    std::optional<Block> block;
    if (!guesses.empty()) {
      block = guesses.front().get();
      guesses.pop_front();
    }
    if (!block || block->start != done)
      block = parse_block(done, stop, line, decimal_, positions, {});
    if (!block) {
      decimal_ = find_decimal_mark(positions);
      block = parse_block(done, stop, line, decimal_, positions, {});
    }
    for (guessed = std::max(guessed, stop);
         threads > 1 && guessed < body.size() && std::ssize(guesses) < 2 * threads;
         guessed = block_stop(body, guessed)) {
      guesses.push_back(std::async(std::launch::async | std::launch::deferred, guess, guessed,
                                   block_stop(body, guessed), decimal_, std::exchange(spent, {})));
    }

    Block& parsed = block.value();
    const CellValue* cell = parsed.cells.data();
    for (std::int64_t row = 0; row < parsed.rows; ++row) {
      for (std::size_t i = 0; i < builders.size(); ++i) {
        if (!builders[i].add(*cell++)) refuse_cell(table.rows + row, positions[i]);
      }
    }
    for (const TotalRow& row : parsed.footer) {
      table.footer.push_back({table.rows + row.index, line + row.line});
    }
    table.rows += parsed.rows;
    table.hidden_rows += parsed.hidden_rows;
    done = parsed.end;
    line += parsed.lines;
    if (parsed.rows > 0) table.blank_lines += std::exchange(blank_lines_at_end, 0);
    table.blank_lines += parsed.blank_lines;
    blank_lines_at_end += parsed.blank_lines_at_end;
    spent = std::move(parsed.cells);
    progress(static_cast<double>(done) / static_cast<double>(body.size()));
  }

  for (std::size_t i = 0; i < names.size(); ++i) {
    check_exactness(builders[i], positions[i]);
    table.columns.push_back(builders[i].finish(names[i]));
  }
  return table;
}

}  // namespace cuexpr::io
