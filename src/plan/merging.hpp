// How two partial results of a reduction become one, in the order of detail/ops/folding.hpp.
// Threads and staged pieces merge cells in host memory. Blocks that may be anywhere use a formula.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>
#include <cuexpr/dtype.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "compiler/graph/graph.hpp"

namespace cuexpr::plan {

/// Merges `parts` runs of `count` cells, each `pitch` cells after the last, into the first run. In
/// a record, each cell is `plane` after the one before.
void merge_cells(detail::Fold fold, compiler::Cell* cells, std::int64_t plane, std::int64_t parts,
                 std::int64_t pitch, std::int64_t count);

/// How many of a row of partial results, of `lengths` elements, lie under the tree's left branch.
std::size_t split_for_merging(std::span<const std::int64_t> lengths);

/// The type of an array of a fold's cells: Int64 or Float64.
DType cell_type(detail::Fold fold);

/// The name of one array of a partial result, in the formulas below.
std::string partial_name(std::size_t index);

/// The text that `CutFormula::merge` describes, for an array for each fold.
std::string merging_folds(std::span<const detail::Fold> folds);
/// The same for a position, and then `keys` arrays that are greatest for the block that has it.
std::string merging_positions(std::size_t keys);

}  // namespace cuexpr::plan
