// Reading from tables. Every position is brought within its table first, by ordinary operations, so
// a back end's look-up tests nothing.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/types/type_rules.hpp"

namespace cuexpr::compiler {

struct Table {
  NodeId address = no_node;
  NodeId lengths = no_node;  ///< As syntax::TableUse has them.
  DType stored{};
  DType dtype{};  ///< What its elements become, under the option `dtype`.
};

struct LookUp {
  Value value;  ///< Outside the table, NaN or else 0.
  NodeId is_inside = no_node;
};

/// The positions are integers, one for each axis.
LookUp look_up(Graph& graph, TypeRules& rules, const Table& table,
               std::span<const Value> positions);

/// The element at `position + offset`, or the last if that is beyond it. Neither is negative.
Value read_knot(Graph& graph, const Table& table, NodeId position, NodeId offset);

/// The last position but the table's very last whose element is no greater than `x`, or else 0.
/// It takes `steps` bisections.
Value find_segment(Graph& graph, TypeRules& rules, const Table& table, int steps, const Value& x,
                   syntax::Span span);

/// An Int32 node.
NodeId length_of(Graph& graph, const Table& table, int axis);

/// A uniform bool: whether a position may lie outside an axis of `length`. `made_by` is the
/// operation that gave it, of the `operands`, or else Positive.
NodeId may_lie_outside(Graph& graph, TypeRules& rules, const Value& position, Op made_by,
                       std::span<const Value> operands, NodeId length);

}  // namespace cuexpr::compiler
