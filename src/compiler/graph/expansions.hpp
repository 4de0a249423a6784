// Rewrites the operations that no back end has in terms of those that all have.
#pragma once

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// Any operation of the language as primitives. The operands already have one type; those of a
/// logical operation are 0 or 1.
NodeId expand(Graph& graph, Op op, const Operands& operands);

/// The products or the root that the language puts in place of a power with this literal exponent,
/// or `no_node`.
NodeId expand_literal_power(Graph& graph, NodeId base, double exponent);

}  // namespace cuexpr::compiler
