#include "backend/host/partials.hpp"

#include <doctest/doctest.h>

#include <vector>

#include "backend/host/packing.hpp"

namespace cuexpr::host {
namespace {

using compiler::Folding;
using plan::Pieces;

/// A reduction of 5 parts to elements 2 to 4 of an array that runs backwards.
std::vector<double> joined(Folding folding, detail::Fold fold, const std::vector<double>& parts) {
  const bool folds_lines = folding == Folding::Lines;
  std::vector<double> results(6);
  compiler::Program program;
  program.typed.results.push_back({.fold = fold});
  compiler::Arguments arguments;
  arguments.folding = folding;
  arguments.window = folds_lines ? compiler::Window{8, 5, 2, 3} : compiler::Window{2, 3, 8, 5};
  compiler::Array& output = arguments.outputs.emplace_back();
  output.address = reinterpret_cast<std::uint64_t>(&results.back());
  output.element_bytes = 8;
  (folds_lines ? output.columns : output.lines) = {{6, -8}};

  const Pieces pieces{arguments.window, folding, 1};
  Partials partials{program, arguments, pieces};
  for (std::int64_t piece = 0; piece < pieces.size(); ++piece) {
    const compiler::Window window = pieces[piece];
    const std::int64_t element = folds_lines ? window.first_column : window.first_line;
    const double value = parts.at(pieces.part_of(piece)) * static_cast<double>(1 << element);
    unpack(reinterpret_cast<const std::byte*>(&value), window, partials.target(0, piece));
  }
  partials.join(2);
  return results;
}

TEST_CASE("partial results are joined in pairs, and written to the window's elements") {
  // From left to right, the sum would be 3.5.
  const std::vector<double> parts{1, 1e30, -1e30, 0.5, 3};
  for (const Folding folding : {Folding::Lines, Folding::Columns}) {
    CHECK(joined(folding, detail::Fold::AddReals, parts) ==
          std::vector<double>{0, 48, 24, 12, 0, 0});
    CHECK(joined(folding, detail::Fold::MaxOfReals, parts)[3] == 4 * 1e30);
  }
}

}  // namespace
}  // namespace cuexpr::host
