// The algebraic simplifications that keep every bit.
#pragma once

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// A cheaper node with the same value as the operation `node`, or `no_node`. Every rewrite holds
/// for every input, infinities, subnormals and -0 included; only the sign of a NaN may change.
NodeId rewrite(Graph& graph, const Node& node);

}  // namespace cuexpr::compiler
