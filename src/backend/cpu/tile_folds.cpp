#include "backend/cpu/tile_folds.hpp"

#include <array>
#include <type_traits>
#include <utility>

#include "backend/cpu/instruction_set.hpp"
#include "support/per_process.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Cell;
using detail::Fold;
using detail::Moments;

// An entry says what a loop reads, and makes a value to fold of it.

template <class FolderType, class ValueType>
struct AsItIs {
  using Folder = FolderType;
  using Input = ValueType;
  using Value = ValueType;
  static CUEXPR_INLINE Value enter(Input value) { return value; }
};

template <class FolderType, class MachineCell>
struct Widened {
  using Folder = FolderType;
  using Input = MachineCell;
  using Value = Cell;
  static CUEXPR_INLINE auto enter(Input cell) {
    if constexpr (Folder::is_maximum) {
      return static_cast<detail::UInt32>(cell);  // it is exact, and so can be widened afterwards
    } else {
      return Folder::widen(cell);
    }
  }
};

/// The compiler then knows the counts in the first joins, which so need no division.
template <Fold Kind, class Real, class MachineCell>
struct AsMoments {
  using Folder = Moments;
  using Input = MachineCell;
  using Value = Moments;
  static CUEXPR_INLINE Value enter(Input cell) {
    return Moments::of(detail::from_cell<Real>(cell), Kind);
  }
};

/// Folds one to four inputs. To leave out the rest is the same as to join the identity.
template <class Entry, class Folder = typename Entry::Folder>
CUEXPR_INLINE auto join_few(const typename Entry::Input* inputs, std::int64_t step,
                            std::int64_t count) {
  if (count == 1) return Entry::enter(inputs[0]);
  const auto pair = Folder::join(Entry::enter(inputs[0]), Entry::enter(inputs[step]));
  if (count == 2) return pair;
  const auto third = Entry::enter(inputs[2 * step]);
  if (count == 3) return Folder::join(pair, third);
  return Folder::join(pair, Folder::join(third, Entry::enter(inputs[3 * step])));
}

template <class Entry>
CUEXPR_INLINE auto fold_few(const typename Entry::Input* inputs, std::int64_t step,
                            std::int64_t count) {
  const auto joined = join_few<Entry>(inputs, step, count);
  if constexpr (sizeof joined < sizeof(Cell)) {
    return Entry::Folder::widen(joined);
  } else {
    return joined;
  }
}

template <class Entry>
CUEXPR_INLINE void quarter_columns(const void* cells, std::int64_t lines, std::int64_t columns,
                                   typename Entry::Value* results) {
  if (columns % 4 == 0) columns *= std::exchange(lines, 1);
  const std::int64_t fours = columns / 4;
  const std::int64_t rest = columns % 4;
  const auto* inputs = static_cast<const typename Entry::Input*>(cells);
  if (columns == 2) {
#pragma omp simd
    for (std::int64_t at = 0; at < lines; ++at)
      results[at] = fold_few<Entry>(inputs + 2 * at, 1, 2);
    return;
  }
  for (std::int64_t line = 0; line < lines; ++line, inputs += columns) {
#pragma omp simd
    for (std::int64_t at = 0; at < fours; ++at)
      results[at] = fold_few<Entry>(inputs + 4 * at, 1, 4);
    results += fours;
    if (rest != 0) *results++ = fold_few<Entry>(inputs + 4 * fours, 1, rest);
  }
}

template <class Entry, int Lines>
CUEXPR_INLINE void fold_few_lines(const typename Entry::Input* inputs, std::int64_t columns,
                                  typename Entry::Value* results) {
#pragma omp simd
  for (std::int64_t at = 0; at < columns; ++at)
    results[at] = fold_few<Entry>(inputs + at, columns, Lines);
}

template <class Entry>
CUEXPR_INLINE void quarter_lines(const void* cells, std::int64_t lines, std::int64_t columns,
                                 typename Entry::Value* results) {
  const auto* inputs = static_cast<const typename Entry::Input*>(cells);
  for (; lines >= 4; lines -= 4, inputs += 4 * columns, results += columns)
    fold_few_lines<Entry, 4>(inputs, columns, results);
  if (lines == 3) fold_few_lines<Entry, 3>(inputs, columns, results);
  if (lines == 2) fold_few_lines<Entry, 2>(inputs, columns, results);
  if (lines == 1) fold_few_lines<Entry, 1>(inputs, columns, results);
}

template <class Entry>
CUEXPR_INLINE void add_all_columns(const void* cells, std::int64_t lines, std::int64_t columns,
                                   Cell* results) {
  const auto* inputs = static_cast<const typename Entry::Input*>(cells);
  for (std::int64_t line = 0; line < lines; ++line, inputs += columns) {
    Cell sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t at = 0; at < columns; ++at) sum += Entry::enter(inputs[at]);
    results[line] = sum;
  }
}

template <class Folder, class Value>
CUEXPR_INLINE void join_each(const Value* earlier, const Value* later, Value* results,
                             std::int64_t count) {
#pragma omp simd
  for (std::int64_t at = 0; at < count; ++at) results[at] = Folder::join(earlier[at], later[at]);
}

template <class Entry>
typename FoldLoops<typename Entry::Value>::Quarters quarters() {
  typename FoldLoops<typename Entry::Value>::Quarter of_all_columns = nullptr;
  if constexpr (std::is_same_v<typename Entry::Folder, detail::Folder<Fold::AddIntegers>>)
    of_all_columns = best_version<add_all_columns<Entry>>();
  return {best_version<quarter_columns<Entry>>(), best_version<quarter_lines<Entry>>(),
          of_all_columns};
}

template <Fold Kind>
FoldLoops<Moments> make_moment_loops() {
  return {quarters<AsMoments<Kind, float, detail::UInt32>>(),
          quarters<AsMoments<Kind, float, Cell>>(), quarters<AsMoments<Kind, double, Cell>>(),
          quarters<AsItIs<Moments, Moments>>(), best_version<join_each<Moments, Moments>>()};
}

template <class Folder>
FoldLoops<Cell> make_cell_loops() {
  return {quarters<Widened<Folder, detail::UInt32>>(), quarters<Widened<Folder, Cell>>(),
          quarters<AsItIs<Folder, Cell>>(), quarters<AsItIs<Folder, Cell>>(),
          best_version<join_each<Folder, Cell>>()};
}

}  // namespace

template <class Value>
const Value* FoldLoops<Value>::fold(const void* cells, int cell_bytes, bool is_narrow,
                                    const compiler::Window& tile, compiler::Folding folding,
                                    Value* room) const {
  const bool folds_lines = folding == compiler::Folding::Lines;
  compiler::Window left = tile;
  std::int64_t& length = folds_lines ? left.lines : left.columns;
  const Quarters& from_narrow = cell_bytes == 4 ? from_narrow_32 : from_narrow_64;
  const Quarters* from = is_narrow ? &from_narrow : &from_wide;
  constexpr std::int64_t long_line = 32;
  if (!folds_lines && length >= long_line && from->of_all_columns != nullptr) {
    from->of_all_columns(cells, left.lines, length, room);
    return room;
  }
  for (Value* spare = room + tile.rows();; std::swap(room, spare)) {
    (folds_lines ? from->of_lines : from->of_columns)(cells, left.lines, left.columns, room);
    length = (length + 3) / 4;
    if (length == 1) return room;
    cells = room;
    from = &from_values;
  }
}

template struct FoldLoops<Cell>;
template struct FoldLoops<Moments>;

const FoldLoops<Cell>& cell_loops(Fold fold) {
  const auto& table = support::once_per_process([] {
    std::array<FoldLoops<Cell>, detail::folder_count> loops{};
    for (int kind = 0; kind < detail::folder_count; ++kind) {
      detail::visit_fold(static_cast<Fold>(kind),
                         [&]<class Folder>(Folder) { loops[kind] = make_cell_loops<Folder>(); });
    }
    return loops;
  });
  return table[static_cast<int>(fold)];
}

const FoldLoops<Moments>& moment_loops(Fold fold) {
  const auto& table = support::once_per_process([] {
    return std::array{make_moment_loops<Fold::Moments>(),
                      make_moment_loops<Fold::MomentsOfNumbers>()};
  });
  return table[static_cast<int>(fold) - detail::folder_count];
}

}  // namespace cuexpr::cpu
