// How each reducer is typed, and how it comes down to the few Folds that back ends have.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>

#include <functional>
#include <optional>
#include <vector>

#include "compiler/types/type_rules.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::compiler {

/// One fold over the rows, which leaves a 64-bit cell.
struct FoldPlan {
  NodeId rows = no_node;
  detail::Fold fold{};
  Type cell{};
  std::uint8_t member = 0;  ///< Which of the fold's cells, if it gives several.

  bool operator==(const FoldPlan&) const = default;
};

/// A reduction, as folds and what is made of their cells.
struct LoweredReduction {
  /// The first gives the value. An integer that may wrap has more, which give its true value.
  std::vector<FoldPlan> folds;
  /// A mean's is its sum and a variance's its squares, in float64, with the outcome's type.
  Value value;
};

/// Gives the node that reads the cell of `folds[index]`.
using ReadCell = std::function<NodeId(std::uint8_t index, Type cell)>;

/// It skips the rows where `missing` is true, unless that is `no_node`.
LoweredReduction lower_reduction(Graph& graph, TypeRules& rules, const FormulaOptions& options,
                                 syntax::Reducer reducer, Value x, NodeId missing,
                                 const ReadCell& read_cell);

/// The reduction's outcome. Only a mean or a variance looks at `count` and `ddof`.
Value finish_reduction(Graph& graph, const syntax::Term& outcome, Value folded, NodeId count,
                       double ddof);

/// Whether a SpreadCall can give the outcome of a reduction whose first fold is `plan`.
bool can_spread(const syntax::Term& outcome, const FoldPlan& plan, double ddof);
/// That outcome, in every row of the line.
NodeId spread_reduction(Graph& graph, const syntax::Term& outcome, const FoldPlan& plan,
                        double ddof);

}  // namespace cuexpr::compiler
