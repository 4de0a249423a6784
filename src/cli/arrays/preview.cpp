#include "cli/arrays/preview.hpp"

#include "cli/arrays/formats/text.hpp"
#include "cli/files/host_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cuexpr::cli {
namespace {

using Line = std::vector<std::string>;

constexpr std::int64_t rows_at_each_end = 8;

std::string index_text(std::int64_t row, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; row /= shape[axis]) {
    index[axis] = row % shape[axis];
  }
  return fmt::format("[{}]", fmt::join(index, ", "));
}

std::size_t shown_width(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string shown(const ArrayView& column, std::int64_t row) {
  return io::is_missing(column, row) ? "missing" : io::cell_text(column, row);
}

std::string single_values(const Outputs& results) {
  std::string text;
  for (const auto& [name, array] : results) {
    text += fmt::format("{}{}{}\n", name, name.empty() ? "" : " = ", shown(array, 0));
  }
  return text;
}

}  // namespace

std::string aligned_cells(std::vector<std::vector<std::string>> lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], shown_width(line[i]));
    }
  }
  std::string text;
  for (auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      // A terminal would obey a file's control characters.
      std::ranges::replace_if(line[i], [](unsigned char letter) { return letter < ' '; }, ' ');
      text.append(widths[i] - shown_width(line[i]), ' ') += line[i];
      text += i + 1 < line.size() ? "  " : "\n";
    }
  }
  return text;
}

Preview::Preview(const Outputs& results)
    : shape_(io::table_shape(results)), rows_(io::row_count(results)), lines_(2, Line{""}) {
  for (const Output& result : results) {
    lines_[0].push_back(io::heading(result));
    lines_[1].emplace_back(name_of(result.array.dtype()));
  }
}

void Preview::add(const Outputs& slab) {
  if (shape_.empty()) single_values_ = single_values(slab);
  const std::int64_t first = rows_seen_;
  rows_seen_ += io::row_count(slab);
  for (std::int64_t row = first; row < rows_seen_; ++row) {
    if (is_shortened() && row >= rows_at_each_end && row < rows_ - rows_at_each_end) {
      if (row == rows_at_each_end) lines_.emplace_back(slab.size() + 1, "...");
      row = rows_ - rows_at_each_end - 1;
      continue;
    }
    Line& line = lines_.emplace_back(1, index_text(row, shape_));
    for (const Output& result : slab) line.push_back(shown(result.array, row - first));
  }
}

std::string Preview::text() const {
  if (shape_.empty()) return single_values_;
  return fmt::format("{}shape {}{}\n", aligned_cells(lines_), shape_text(shape_),
                     is_shortened() ? "; -o FILE or a pipe gets every value" : "");
}

bool Preview::is_shortened() const { return rows_ > 2 * rows_at_each_end + 1; }

}  // namespace cuexpr::cli
