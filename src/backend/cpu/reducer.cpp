#include "backend/cpu/reducer.hpp"

#include <array>
#include <bit>

#include "backend/cpu/instruction_set.hpp"
#include "backend/cpu/transfers.hpp"
#include "support/per_process.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Cell;

template <class Folder, class Narrow>
CUEXPR_INLINE void widen_cells(const void* cells, Cell* results, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) {
    results[at] = Folder::widen(static_cast<const Narrow*>(cells)[at]);
  }
}

template <class Folder>
CUEXPR_INLINE void join_neighbours(const Cell* cells, Cell* results, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) {
    results[at] = Folder::join(cells[2 * at], cells[2 * at + 1]);
  }
}

template <class Folder>
CUEXPR_INLINE void join_runs(const Cell* left, const Cell* right, Cell* results,
                             std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) results[at] = Folder::join(left[at], right[at]);
}

template <class Folder>
void join_spaced(const Cell* left, const Cell* right, std::int64_t step, Cell* results,
                 std::int64_t result_step, std::int64_t count) {
  for (std::int64_t at = 0; at < count; ++at) {
    results[at * result_step] = Folder::join(left[at * step], right[at * step]);
  }
}

struct FoldLoops {
  void (*widen_32)(const void*, Cell*, std::int64_t);
  void (*widen_64)(const void*, Cell*, std::int64_t);
  void (*neighbours)(const Cell*, Cell*, std::int64_t);
  void (*runs)(const Cell*, const Cell*, Cell*, std::int64_t);
  void (*spaced)(const Cell*, const Cell*, std::int64_t, Cell*, std::int64_t, std::int64_t);
};

const FoldLoops& fold_loops(detail::Fold fold) {
  const auto& table = support::once_per_process([] {
    std::array<FoldLoops, detail::fold_count> loops{};
    for (int kind = 0; kind < detail::fold_count; ++kind) {
      detail::visit_fold(static_cast<detail::Fold>(kind), [&]<class Folder>(Folder) {
        using Widener =
            detail::Folder<Folder::is_real ? detail::Fold::AddReals : detail::Fold::AddIntegers>;
        loops[kind] = {best_version<widen_cells<Widener, detail::UInt32>>(),
                       best_version<widen_cells<Widener, detail::UInt64>>(),
                       best_version<join_neighbours<Folder>>(), best_version<join_runs<Folder>>(),
                       join_spaced<Folder>};
      });
    }
    return loops;
  });
  return table[static_cast<int>(fold)];
}

// Each of these two climbs one level of the tree. An odd one out goes up as it is, which is what
// joining it with the identity would give.

void halve_columns(const FoldLoops& loops, const Cell* cells, std::int64_t lines,
                   std::int64_t columns, Cell* results) {
  const std::int64_t pairs = columns / 2;
  if (columns % 2 == 0) return loops.neighbours(cells, results, lines * pairs);
  if (pairs < lines) {
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
      loops.spaced(cells + 2 * pair, cells + 2 * pair + 1, columns, results + pair, pairs + 1,
                   lines);
    }
  } else {
    for (std::int64_t line = 0; line < lines; ++line) {
      loops.neighbours(cells + line * columns, results + line * (pairs + 1), pairs);
    }
  }
  for (std::int64_t line = 0; line < lines; ++line) {
    results[line * (pairs + 1) + pairs] = cells[line * columns + columns - 1];
  }
}

void halve_lines(const FoldLoops& loops, const Cell* cells, std::int64_t lines,
                 std::int64_t columns, Cell* results) {
  constexpr std::int64_t short_line = 12;
  const std::int64_t pairs = lines / 2;
  if (columns == 1) {
    loops.neighbours(cells, results, pairs);
  } else if (columns < std::min(short_line, pairs)) {
    for (std::int64_t column = 0; column < columns; ++column) {
      loops.spaced(cells + column, cells + columns + column, 2 * columns, results + column, columns,
                   pairs);
    }
  } else {
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
      const Cell* const upper = cells + 2 * pair * columns;
      loops.runs(upper, upper + columns, results + pair * columns, columns);
    }
  }
  if (lines % 2 != 0)
    std::copy_n(cells + (lines - 1) * columns, columns, results + pairs * columns);
}

}  // namespace

Reducer::Reducer(const Partition& partition, const host::Partials& partials, std::size_t outputs,
                 int cell_bytes)
    : partition_(partition), partials_(partials), cell_bytes_(cell_bytes) {
  if (partition.folding == compiler::Folding::None) return;
  const compiler::Window largest = partition.pieces[0];
  const bool folds_lines = partition.folding == compiler::Folding::Lines;
  const std::int64_t last_place = folds_lines ? (largest.lines - 1) / partition.tile_lines
                                              : (largest.columns - 1) / partition.tile_columns;
  width_ = folds_lines ? partition.tile_columns : partition.tile_lines;
  levels_ = static_cast<std::int64_t>(std::bit_width<std::uint64_t>(last_place));
  targets_.resize(outputs);
  waiting_ = std::make_unique_for_overwrite<Cell[]>(outputs * levels_ * width_);
  buffers_ = std::make_unique_for_overwrite<Cell[]>(2 * partition.slot_rows);
}

void Reducer::begin_piece(std::int64_t piece) {
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    targets_[output] = partials_.target(output, piece);
  }
}

const Cell* Reducer::fold_tile(detail::TransferCall call, const void* cells,
                               const compiler::Window& tile) {
  const FoldLoops& loops = fold_loops(call.fold);
  const auto* current = static_cast<const Cell*>(cells);
  Cell* next = buffers_.get();
  Cell* spare = next + partition_.slot_rows;
  const auto advance = [&] {
    current = next;
    std::swap(next, spare);
  };
  if (call.is_narrow) {
    (cell_bytes_ == 4 ? loops.widen_32 : loops.widen_64)(cells, next, tile.rows());
    advance();
  }
  if (partition_.folding == compiler::Folding::Lines) {
    for (std::int64_t lines = tile.lines; lines > 1; lines -= lines / 2, advance()) {
      halve_lines(loops, current, lines, tile.columns, next);
    }
  } else {
    for (std::int64_t columns = tile.columns; columns > 1; columns -= columns / 2, advance()) {
      halve_columns(loops, current, tile.lines, columns, next);
    }
  }
  return current;
}

void Reducer::add(std::size_t output, detail::TransferCall call, const void* cells,
                  const Tile& tile) {
  compiler::Window kept = tile.window;
  (partition_.folding == compiler::Folding::Lines ? kept.lines : kept.columns) = 1;
  const auto level = [&](int number) {
    return waiting_.get() + (output * levels_ + number) * width_;
  };

  // A tile joins those whose bits it carries over in the counter, and the last one joins them all.
  const auto place = static_cast<std::uint64_t>(tile.place_in_fold);
  const std::uint64_t joined = tile.ends_fold ? place : place & ~(place + 1);
  const Cell* folded = fold_tile(call, cells, tile.window);
  Cell* const home = tile.ends_fold ? nullptr : level(std::countr_one(place));
  for (std::uint64_t rest = joined; rest != 0; rest &= rest - 1) {
    Cell* const earlier = level(std::countr_zero(rest));
    Cell* const result = tile.ends_fold ? earlier : home;
    fold_loops(call.fold).runs(earlier, folded, result, kept.rows());
    folded = result;
  }
  if (tile.ends_fold) {
    host::for_each_runs(targets_[output], kept, [&](const host::StridedRuns& runs) {
      scatter(folded, sizeof(Cell), detail::Storage::Bits64, runs);
    });
  } else if (folded != home) {
    std::copy_n(folded, kept.rows(), home);
  }
}

}  // namespace cuexpr::cpu
