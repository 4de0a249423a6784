#include "plan/pieces.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <vector>

namespace cuexpr::host {
namespace {

using compiler::Folding;
using compiler::Window;
using plan::Pieces;

void check_cuts(const Window& whole, Folding folding, std::int64_t most_rows) {
  const Pieces pieces{whole, folding, most_rows};
  const Window first = pieces[0];
  const bool folds_lines = folding == Folding::Lines;
  const std::int64_t step = folds_lines ? first.lines : first.columns;
  if (pieces.parts() > 1) REQUIRE(std::has_single_bit<std::uint64_t>(step));

  std::vector<int> visits(whole.rows());
  for (std::int64_t index = 0; index < pieces.size(); ++index) {
    const Window piece = pieces[index];
    const std::int64_t top = piece.first_line - whole.first_line;
    const std::int64_t left = piece.first_column - whole.first_column;
    REQUIRE(piece.rows() > 0);
    REQUIRE(piece.rows() <= most_rows);
    REQUIRE((piece.lines <= first.lines && piece.columns <= first.columns));
    REQUIRE(pieces.part_of(index) < pieces.parts());
    if (folding != Folding::None)
      REQUIRE(pieces.part_of(index) * step == (folds_lines ? top : left));
    for (std::int64_t row = 0; row < piece.rows(); ++row) {
      ++visits.at((top + row / piece.columns) * whole.columns + left + row % piece.columns);
    }
  }
  CHECK(visits == std::vector(whole.rows(), 1));
}

TEST_CASE("pieces cover a window once, and cut a fold at multiples of a power of two") {
  for (const Window whole :
       {Window{0, 1, 0, 1}, Window{0, 1, 0, 5000}, Window{0, 3000, 0, 3},
        Window{128, 100, 256, 130}, Window{0, 16, 0, 700}, Window{0, 17, 0, 700}}) {
    for (const Folding folding : {Folding::None, Folding::Columns, Folding::Lines}) {
      for (const std::int64_t most_rows : {1, 7, 64, 1000, 100'000})
        check_cuts(whole, folding, most_rows);
    }
  }
}

TEST_CASE("pieces are counted in 64 bits") {
  constexpr std::int64_t side = std::int64_t{1} << 31;
  const Pieces pieces{{0, side, 0, side}, Folding::Lines, 1 << 20};
  CHECK(pieces.size() == std::int64_t{1} << 42);
  const Window last = pieces[pieces.size() - 1];
  CHECK(last.first_line + last.lines == side);
  CHECK(last.first_column + last.columns == side);
}

}  // namespace
}  // namespace cuexpr::host
