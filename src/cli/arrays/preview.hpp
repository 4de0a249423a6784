// How results are shown on a terminal.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// Lines of cells, each to the right of its column.
std::string aligned_cells(std::vector<std::vector<std::string>> lines);

/// Results for a person to read: the first and last rows, aligned, with their types and shape.
class Preview {
 public:
  /// Only the names, types and shapes of `results` are looked at.
  explicit Preview(const Outputs& results);

  /// Takes the next rows.
  void add(const Outputs& slab);
  [[nodiscard]] std::string text() const;

 private:
  [[nodiscard]] bool is_shortened() const;

  Shape shape_;
  std::int64_t rows_;
  std::int64_t rows_seen_ = 0;
  std::vector<std::vector<std::string>> lines_;
  std::string single_values_;
};

}  // namespace cuexpr::cli
