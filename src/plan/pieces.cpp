#include "plan/pieces.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cuexpr::plan {
namespace {

using compiler::Folding;

/// All of `length` if that fits in `room`, or else a power of two.
std::int64_t share_of(std::int64_t length, std::int64_t room) {
  if (length <= room) return length;
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(room, 1)));
}

std::int64_t choose_columns(const compiler::Window& whole, Folding folding,
                            std::int64_t most_rows) {
  // Several lines share a piece where they may share cache lines, and many where they are folded,
  // which keeps the partial results few. Otherwise long runs of columns are quickest to read.
  constexpr std::int64_t few_lines = 16;
  const std::int64_t tall = std::llround(std::sqrt(static_cast<double>(most_rows)) / 2);
  const bool wants_lines = folding != Folding::Columns || whole.lines <= few_lines;
  return share_of(whole.columns, most_rows / (wants_lines ? share_of(whole.lines, tall) : 1));
}

}  // namespace

Pieces::Pieces(const compiler::Window& whole, Folding folding, std::int64_t most_rows)
    : Pieces(whole, folding, most_rows, choose_columns(whole, folding, most_rows)) {}

Pieces::Pieces(const compiler::Window& whole, Folding folding, std::int64_t most_rows,
               std::int64_t columns)
    : whole_(whole),
      folding_(folding),
      lines_(share_of(whole.lines, most_rows / columns)),
      columns_(columns),
      down_((whole.lines - 1) / lines_ + 1),
      across_((whole.columns - 1) / columns + 1) {}

Pieces Pieces::of_whole_lines(const compiler::Window& whole, std::int64_t most_rows) {
  return {whole, Folding::None, most_rows, whole.columns};
}

compiler::Window Pieces::operator[](std::int64_t piece) const {
  const std::int64_t line = piece / across_ * lines_;
  const std::int64_t column = piece % across_ * columns_;
  return {whole_.first_line + line, std::min(lines_, whole_.lines - line),
          whole_.first_column + column, std::min(columns_, whole_.columns - column)};
}

std::int64_t Pieces::parts() const {
  if (folding_ == Folding::None) return 1;
  return folding_ == Folding::Lines ? down_ : across_;
}

std::int64_t Pieces::part_of(std::int64_t piece) const {
  if (folding_ == Folding::None) return 0;
  return folding_ == Folding::Lines ? piece / across_ : piece % across_;
}

}  // namespace cuexpr::plan
