// Folds one tile along its lines or its columns, in the order that ops/folding.hpp lays down.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>

#include <cstdint>

#include "compiler/arguments.hpp"

namespace cuexpr::cpu {

/// `Value` is a Cell, or Moments.
template <class Value>
struct FoldLoops {
  /// Climbs two levels of the tree: every four along the folded index give one result.
  using Quarter = void (*)(const void* cells, std::int64_t lines, std::int64_t columns,
                           Value* results);
  struct Quarters {
    Quarter of_columns;
    Quarter of_lines;
    /// Climbs the whole tree of each line at once. Only a fold whose order is free has it.
    Quarter of_all_columns;
  };

  /// Gives a value for each line or column that is kept. They lie in `room`, which must hold twice
  /// the tile's rows. Narrow cells hold an int32 or a float32.
  const Value* fold(const void* cells, int cell_bytes, bool is_narrow, const compiler::Window& tile,
                    compiler::Folding folding, Value* room) const;

  // By what they read: narrow cells of either machine, wide cells, and earlier results.
  Quarters from_narrow_32;
  Quarters from_narrow_64;
  Quarters from_wide;
  Quarters from_values;
  void (*join_runs)(const Value* earlier, const Value* later, Value* results, std::int64_t count);
};

const FoldLoops<compiler::Cell>& cell_loops(detail::Fold fold);
const FoldLoops<detail::Moments>& moment_loops(detail::Fold fold);

}  // namespace cuexpr::cpu
