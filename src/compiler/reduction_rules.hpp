// How each reducer is typed, and how it comes down to one of the few Folds that back ends have.
#pragma once

#include <cuexpr/detail/folding.hpp>

#include <optional>

#include "compiler/graph.hpp"
#include "compiler/promotion.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::compiler {

struct FoldPlan {
  NodeId rows = no_node;  ///< What is folded.
  detail::Fold fold{};
  DType dtype{};  ///< Of the outcome.
};

/// `x` is not weak, and for a Count it is a bool. `float_type` is the option `dtype`.
FoldPlan plan_fold(Graph& graph, syntax::Reducer reducer, Value x, std::optional<DType> float_type);

/// The type of the 64-bit cell that is left by a fold whose outcome has `dtype`.
Type folded_type(DType dtype);

/// The outcome, from that cell. Only a mean looks at `count`.
NodeId finish_fold(Graph& graph, syntax::Reducer reducer, Value folded, NodeId count);

}  // namespace cuexpr::compiler
