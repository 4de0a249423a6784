// The changes that fast mode makes to a graph.
#pragma once

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// What fast mode puts in place of the operation `node`, or `no_node`.
NodeId approximate(Graph& graph, const Node& node);

}  // namespace cuexpr::compiler
