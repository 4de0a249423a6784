// How a call is cut up: into pieces, which threads take one at a time, and those into tiles.
// No cut depends on the number of threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "compiler/program.hpp"
#include "plan/pieces.hpp"

namespace cuexpr::cpu {

/// How many a piece should have, if a fold has a period. `Bands` then reads memory in long runs.
inline constexpr std::int64_t periods_in_band = 128;

struct Tile {
  compiler::Window window;
  /// How many tiles of its piece come before it along the folded index, and whether none follows.
  std::int64_t place_in_fold = 0;
  bool ends_fold = true;
};

/// Whether tiles of whole lines stay in the cache, as a program that spreads needs them.
bool can_hold_lines(const compiler::Program& program, const compiler::Arguments& arguments);

struct Partition {
  Partition(const compiler::Program& program, const compiler::Arguments& arguments);

  /// Calls `visit(tile)` along the folded index first, for as long as it returns true.
  template <class Visit>
  void for_each_tile(const compiler::Window& piece, Visit visit) const {
    const std::int64_t down = (piece.lines - 1) / tile_lines + 1;
    const std::int64_t across = (piece.columns - 1) / tile_columns + 1;
    const bool goes_down = folding == compiler::Folding::Lines;
    const std::int64_t along = goes_down ? down : across;
    for (std::int64_t outer = 0; outer < (goes_down ? across : down); ++outer) {
      for (std::int64_t inner = 0; inner < along; ++inner) {
        const std::int64_t line = (goes_down ? inner : outer) * tile_lines;
        const std::int64_t column = (goes_down ? outer : inner) * tile_columns;
        const compiler::Window window{
            piece.first_line + line, std::min(tile_lines, piece.lines - line),
            piece.first_column + column, std::min(tile_columns, piece.columns - column)};
        if (!visit(Tile{window, inner, inner + 1 == along})) return;
      }
    }
  }

  compiler::Folding folding;
  bool is_transposed;      ///< Whether an array's lines are closer together than its columns.
  std::int64_t slot_rows;  ///< A power of two. No tile has more.
  std::int64_t rows_between_reports;
  plan::Pieces pieces;
  std::int64_t tile_columns;
  std::int64_t tile_lines;
  int affordable_threads;  ///< As many as the bound on scratch memory allows.
};

}  // namespace cuexpr::cpu
