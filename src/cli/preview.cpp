#include "cli/preview.hpp"

#include "io/host_array.hpp"
#include "io/text.hpp"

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

std::string single_values(const Outputs& results) {
  std::string text;
  for (const auto& [name, array] : results) {
    text += fmt::format("{}{}{}\n", name, name.empty() ? "" : " = ", io::cell_text(array, 0));
  }
  return text;
}

}  // namespace

std::string preview(const Outputs& results) {
  const Shape shape = io::table_shape(results);
  if (shape.empty()) return single_values(results);

  std::vector<Line> lines(2, Line{""});
  for (const Output& result : results) {
    lines[0].push_back(io::heading(result));
    lines[1].emplace_back(name_of(result.array.dtype()));
  }
  const std::int64_t rows = io::row_count(results);
  const bool shortened = rows > 2 * rows_at_each_end + 1;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (shortened && row == rows_at_each_end) {
      lines.emplace_back(results.size() + 1, "...");
      row = rows - rows_at_each_end;
    }
    Line& line = lines.emplace_back(1, index_text(row, shape));
    for (const Output& result : results) line.push_back(io::cell_text(result.array, row));
  }
  return fmt::format("{}shape {}{}\n", aligned(lines), io::shape_text(shape),
                     shortened ? "; -o FILE or a pipe gets every value" : "");
}

}  // namespace cuexpr::cli
