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

std::string aligned(const std::vector<Line>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      text += fmt::format("{:>{}}{}", line[i], widths[i], i + 1 < line.size() ? "  " : "\n");
    }
  }
  return text;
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
  return fmt::format("{}shape {}{}\n", aligned(lines_), shape_text(shape_),
                     is_shortened() ? "; -o FILE or a pipe gets every value" : "");
}

bool Preview::is_shortened() const { return rows_ > 2 * rows_at_each_end + 1; }

}  // namespace cuexpr::cli
