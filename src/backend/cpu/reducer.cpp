#include "backend/cpu/reducer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/cpu/peaks.hpp"
#include "backend/cpu/transfers.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Cell;
using detail::Moments;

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
const Value* Reducer::fold_tile(const FoldLoops<Value>& loops, bool is_narrow, const void* cells,
                                const compiler::Window& tile) {
  return loops.fold(cells, cell_bytes_, is_narrow, tile, partition_.folding,
                    reinterpret_cast<Value*>(buffers_.get()));
}

template <class Key>
void Reducer::add_peaks(std::size_t output, bool is_narrow, const void* cells, const Tile& tile) {
  using Peak = detail::Peak<Key>;
  auto* const peaks = reinterpret_cast<Peak*>(buffers_.get());
  find_peaks(cells, cell_bytes_, is_narrow, tile.window, partition_.folding, peaks);
  add_folded(output, peaks, tile, join_peaks<Key>);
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
  const auto add_by = [&](const auto& loops) {
    add_folded(output, fold_tile(loops, call.is_narrow, cells, tile.window), tile, loops.join_runs);
  };
  switch (call.fold) {
    case detail::Fold::PeakOfReals: return add_peaks<double>(output, call.is_narrow, cells, tile);
    case detail::Fold::PeakOfIntegers:
      return add_peaks<detail::Int64>(output, call.is_narrow, cells, tile);
    default:
      return gives_moments(call.fold) ? add_by(moment_loops(call.fold))
                                      : add_by(cell_loops(call.fold));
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
    const auto* moments = fold_tile(moment_loops(call.fold), call.is_narrow, cells, tile);
    fill([=](std::int64_t line) { return detail::SpreadCall::total_of(moments[line]); });
  } else {
    const Cell* totals = fold_tile(cell_loops(call.fold), call.is_narrow, cells, tile);
    fill([=](std::int64_t line) { return std::bit_cast<double>(totals[line]); });
  }
}

}  // namespace cuexpr::cpu
