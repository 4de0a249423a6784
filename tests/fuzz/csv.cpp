// The input is a table, then four bytes that choose the settings and the columns to read.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdint>

#include "cli/tables/reading/table.hpp"
#include "cli/tables/reading/total_rows.hpp"
#include "fuzz/files.hpp"
#include "fuzz/require.hpp"

namespace cuexpr::fuzzing {
namespace {

using Names = std::vector<std::string>;

io::TableSettings choose_settings(FuzzedDataProvider& input) {
  const auto choices = input.ConsumeIntegral<std::uint8_t>();
  io::TableSettings settings;
  settings.threads = 1;
  if ((choices & 1U) != 0) settings.dialect = {",;\t "[choices >> 1U & 3U]};
  if ((choices & 8U) != 0) settings.decimal = ".,"[choices >> 4U & 1U];
  if ((choices & 32U) != 0) settings.skip_rows = choices >> 6U;
  if ((choices & 7U) == 2) settings.extra_cell = io::ExtraCell::First;
  if ((choices & 7U) == 4) settings.extra_cell = io::ExtraCell::Last;
  return settings;
}

/// Each bit of `mask` stands for every seventh column, and the last for one that may be absent.
Names choose_columns(const io::Table& table, unsigned mask) {
  Names names;
  const Names& headings = table.layout().headings;
  for (std::size_t index = 0; index < headings.size() && names.size() < 16; ++index) {
    if ((mask >> index % 7 & 1U) != 0) names.push_back(headings[index]);
  }
  if ((mask & 128U) != 0) names.emplace_back("x");
  return names;
}

/// Every byte of the columns and the counts, or the error.
std::string outcome(const std::string& path, const io::TableSettings& settings, unsigned mask) {
  std::optional<io::Table> table;
  io::TableColumns read;
  try {
    table.emplace(path, settings, Names{"x", "y"});
    read = table->read(choose_columns(*table, mask),
                       [](double done) { require(done >= 0 && done <= 1, "progress is a share"); });
  } catch (const Error& error) {
    require_readable(error);
    return error.what();
  }

  std::int64_t rows = 0;
  for (io::RecordReader row = table->rows(); row.next();) ++rows;
  require(rows == read.rows, "the rows as text are in step with the values");
  std::string bytes = std::to_string(read.blank_lines);
  std::int64_t previous = -1;
  for (const io::TotalRow& total : io::find_total_rows(*table, read)) {
    require(total.index > previous && total.index < rows, "totals are rows, in order");
    previous = total.index;
    bytes += ' ' + std::to_string(total.line);
  }
  for (const io::TableColumn& column : read.columns) {
    require(column.values.view.shape() == Shape{rows}, "a column has a value for each row");
    bytes += io::bytes_in(column.values.view);
    if (column.missing) bytes += io::bytes_in(column.missing->view);
  }
  return bytes + table->decimal_mark();
}

/// Repeats all but the first line, until the table is several of the reader's blocks.
void lengthen(std::string& text) {
  const std::string rows = text.substr(text.find('\n') + 1);
  while (!rows.empty() && text.size() < 600'000) text += rows;
}

}  // namespace
}  // namespace cuexpr::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuexpr::fuzzing;
  FuzzedDataProvider input{data, size};
  cuexpr::io::TableSettings settings = choose_settings(input);
  const auto mask = input.ConsumeIntegral<std::uint8_t>();
  const bool is_long = input.ConsumeIntegral<std::uint16_t>() == 0x4c4c;
  std::string text = input.ConsumeRemainingBytesAsString();
  if (is_long) lengthen(text);

  const std::string path = file_holding(text);
  const std::string alone = outcome(path, settings, mask);
  settings.threads = 3;
  require(!is_long || outcome(path, settings, mask) == alone, "threads change no value or error");
  return 0;
}
