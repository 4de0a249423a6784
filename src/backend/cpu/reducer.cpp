#include "backend/cpu/reducer.hpp"

#include <array>
#include <bit>
#include <utility>

#include "backend/cpu/instruction_set.hpp"
#include "backend/cpu/peaks.hpp"
#include "backend/cpu/transfers.hpp"
#include "support/per_process.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Cell;
using detail::Moments;

template <class Folder, class Narrow>
CUEXPR_INLINE void widen_cells(const void* cells, Cell* results, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) {
    results[at] = Folder::widen(static_cast<const Narrow*>(cells)[at]);
  }
}

template <detail::Fold Kind, class Real, class Narrow>
CUEXPR_INLINE void start_moments(const void* cells, Moments* results, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) {
    results[at] = Moments::of(detail::from_cell<Real>(static_cast<const Narrow*>(cells)[at]), Kind);
  }
}

template <class Folder, class Value>
CUEXPR_INLINE void join_neighbours(const Value* cells, Value* results, std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) {
    results[at] = Folder::join(cells[2 * at], cells[2 * at + 1]);
  }
}

template <class Folder, class Value>
CUEXPR_INLINE void join_runs(const Value* left, const Value* right, Value* results,
                             std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) results[at] = Folder::join(left[at], right[at]);
}

template <class Folder, class Value>
void join_spaced(const Value* left, const Value* right, std::int64_t step, Value* results,
                 std::int64_t result_step, std::int64_t count) {
  for (std::int64_t at = 0; at < count; ++at) {
    results[at * result_step] = Folder::join(left[at * step], right[at * step]);
  }
}

template <class Value>
struct FoldLoops {
  // These three make values of cells: narrow ones in either machine, and wide ones.
  void (*widen_32)(const void*, Value*, std::int64_t);
  void (*widen_64)(const void*, Value*, std::int64_t);
  void (*enter)(const void*, Value*, std::int64_t);  ///< Null if they are values already.
  void (*neighbours)(const Value*, Value*, std::int64_t);
  void (*runs)(const Value*, const Value*, Value*, std::int64_t);
  void (*spaced)(const Value*, const Value*, std::int64_t, Value*, std::int64_t, std::int64_t);
};

template <detail::Fold Kind>
FoldLoops<Moments> moment_loops() {
  return {best_version<start_moments<Kind, float, detail::UInt32>>(),
          best_version<start_moments<Kind, float, Cell>>(),
          best_version<start_moments<Kind, double, Cell>>(),
          best_version<join_neighbours<Moments, Moments>>(),
          best_version<join_runs<Moments, Moments>>(),
          join_spaced<Moments, Moments>};
}

template <class Value>
const FoldLoops<Value>& fold_loops(detail::Fold fold);

template <>
const FoldLoops<Moments>& fold_loops(detail::Fold fold) {
  const auto& table = support::once_per_process([] {
    return std::array{moment_loops<detail::Fold::Moments>(),
                      moment_loops<detail::Fold::MomentsOfNumbers>()};
  });
  return table[static_cast<int>(fold) - detail::folder_count];
}

template <>
const FoldLoops<Cell>& fold_loops(detail::Fold fold) {
  const auto& table = support::once_per_process([] {
    std::array<FoldLoops<Cell>, detail::folder_count> loops{};
    for (int kind = 0; kind < detail::folder_count; ++kind) {
      detail::visit_fold(static_cast<detail::Fold>(kind), [&]<class Folder>(Folder) {
        using Widener =
            detail::Folder<Folder::is_real ? detail::Fold::AddReals : detail::Fold::AddIntegers>;
        loops[kind] = {best_version<widen_cells<Widener, detail::UInt32>>(),
                       best_version<widen_cells<Widener, detail::UInt64>>(),
                       nullptr,
                       best_version<join_neighbours<Folder, Cell>>(),
                       best_version<join_runs<Folder, Cell>>(),
                       join_spaced<Folder, Cell>};
      });
    }
    return loops;
  });
  return table[static_cast<int>(fold)];
}

// Each of these two climbs one level of the tree. An odd one out goes up as it is, which is what
// joining it with the identity would give.

template <class Value>
void halve_columns(const FoldLoops<Value>& loops, const Value* cells, std::int64_t lines,
                   std::int64_t columns, Value* results) {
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

template <class Value>
void halve_lines(const FoldLoops<Value>& loops, const Value* cells, std::int64_t lines,
                 std::int64_t columns, Value* results) {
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
      const Value* const upper = cells + 2 * pair * columns;
      loops.runs(upper, upper + columns, results + pair * columns, columns);
    }
  }
  if (lines % 2 != 0)
    std::copy_n(cells + (lines - 1) * columns, columns, results + pairs * columns);
}

/// Gives each row of a line `outcome(line)`.
template <class MachineCell, class Outcome>
void fill_lines(void* results, const compiler::Window& tile, const Outcome& outcome) {
  auto* cells = static_cast<MachineCell*>(results);
  for (std::int64_t line = 0; line < tile.lines; ++line) {
    cells = std::fill_n(cells, tile.columns, static_cast<MachineCell>(outcome(line)));
  }
}

}  // namespace

Reducer::Reducer(const Partition& partition, const host::Partials& partials,
                 const compiler::Program& program)
    : partition_(partition), partials_(partials), cell_bytes_(program.bytecode.cell_bytes) {
  if (partition.folding == compiler::Folding::None && !program.bytecode.spreads) return;
  buffers_ = std::make_unique_for_overwrite<std::byte[]>(2 * partition.slot_rows * sizeof(Moments));
  if (program.bytecode.spreads) return;
  const std::size_t outputs = program.typed.results.size();
  const compiler::Window largest = partition.pieces[0];
  const bool folds_lines = partition.folding == compiler::Folding::Lines;
  const std::int64_t last_place = folds_lines ? (largest.lines - 1) / partition.tile_lines
                                              : (largest.columns - 1) / partition.tile_columns;
  width_ = folds_lines ? partition.tile_columns : partition.tile_lines;
  levels_ = static_cast<std::int64_t>(std::bit_width<std::uint64_t>(last_place));
  targets_.resize(outputs);
  waiting_ = std::make_unique_for_overwrite<std::byte[]>(outputs * levels_ * width_ * sizeof(Cell));
}

void Reducer::begin_piece(std::int64_t piece) {
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    targets_[output] = partials_.target(output, piece);
  }
}

template <class Value>
const Value* Reducer::fold_tile(detail::Fold fold, bool is_narrow, const void* cells,
                                const compiler::Window& tile) {
  const FoldLoops<Value>& loops = fold_loops<Value>(fold);
  const auto* current = static_cast<const Value*>(cells);
  auto* next = reinterpret_cast<Value*>(buffers_.get());
  Value* spare = next + partition_.slot_rows;
  const auto advance = [&] {
    current = next;
    std::swap(next, spare);
  };
  const auto widen = cell_bytes_ == 4 ? loops.widen_32 : loops.widen_64;
  if (const auto enter = is_narrow ? widen : loops.enter) {
    enter(cells, next, tile.rows());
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

template <class Key>
void Reducer::add_peaks(std::size_t output, bool is_narrow, const void* cells, const Tile& tile) {
  using Peak = detail::Peak<Key>;
  auto* const peaks = reinterpret_cast<Peak*>(buffers_.get());
  find_peaks(cells, cell_bytes_, is_narrow, tile.window, partition_.folding, peaks);
  add_folded(output, peaks, tile, best_version<join_runs<Peak, Peak>>());
}

template <class Value>
void Reducer::add_folded(std::size_t output, const Value* folded, const Tile& tile,
                         void (*join_runs)(const Value*, const Value*, Value*, std::int64_t)) {
  compiler::Window kept = tile.window;
  (partition_.folding == compiler::Folding::Lines ? kept.lines : kept.columns) = 1;
  const auto level = [&](int number) {
    return reinterpret_cast<Value*>(&waiting_[output * levels_ * width_ * sizeof(Cell)]) +
           number * width_;
  };

  // A tile joins those whose bits it carries over in the counter, and the last one joins them all.
  const auto place = static_cast<std::uint64_t>(tile.place_in_fold);
  const std::uint64_t joined = tile.ends_fold ? place : place & ~(place + 1);
  Value* const home = tile.ends_fold ? nullptr : level(std::countr_one(place));
  for (std::uint64_t rest = joined; rest != 0; rest &= rest - 1) {
    Value* const earlier = level(std::countr_zero(rest));
    Value* const result = tile.ends_fold ? earlier : home;
    join_runs(earlier, folded, result, kept.rows());
    folded = result;
  }
  if (tile.ends_fold) {
    write(output, folded, kept);
  } else if (folded != home) {
    std::copy_n(folded, kept.rows(), home);
  }
}

void Reducer::write(std::size_t output, const Cell* results, const compiler::Window& kept) {
  host::for_each_runs(targets_[output], kept, [&](const host::StridedRuns& runs) {
    scatter(results, sizeof(Cell), detail::Storage::Bits64, runs);
  });
}

template <class Record>
void Reducer::write(std::size_t output, const Record* results, const compiler::Window& kept) {
  member_.resize(kept.rows());
  for (int index = 0; index < Record::cells; ++index) {
    for (std::size_t at = 0; at < member_.size(); ++at) member_[at] = results[at].cell(index);
    write(output + index, std::as_const(member_).data(), kept);
  }
}

void Reducer::add(std::size_t output, detail::TransferCall call, const void* cells,
                  const Tile& tile) {
  const auto add_as = [&]<class Value>(Value) {
    add_folded(output, fold_tile<Value>(call.fold, call.is_narrow, cells, tile.window), tile,
               fold_loops<Value>(call.fold).runs);
  };
  switch (call.fold) {
    case detail::Fold::PeakOfReals: return add_peaks<double>(output, call.is_narrow, cells, tile);
    case detail::Fold::PeakOfIntegers:
      return add_peaks<detail::Int64>(output, call.is_narrow, cells, tile);
    default: return gives_moments(call.fold) ? add_as(Moments{}) : add_as(Cell{});
  }
}

void Reducer::spread(detail::SpreadCall call, const void* cells, void* results,
                     const compiler::Window& tile) {
  const auto fill = [&](const auto& total_of) {
    const auto outcome = [&](std::int64_t line) {
      return call.outcome(total_of(line), static_cast<double>(tile.columns));
    };
    if (cell_bytes_ == 4) return fill_lines<detail::UInt32>(results, tile, outcome);
    fill_lines<Cell>(results, tile, outcome);
  };
  if (gives_moments(call.fold)) {
    const auto* moments = fold_tile<Moments>(call.fold, call.is_narrow, cells, tile);
    fill([=](std::int64_t line) { return detail::SpreadCall::total_of(moments[line]); });
  } else {
    const Cell* totals = fold_tile<Cell>(call.fold, call.is_narrow, cells, tile);
    fill([=](std::int64_t line) { return std::bit_cast<double>(totals[line]); });
  }
}

}  // namespace cuexpr::cpu
