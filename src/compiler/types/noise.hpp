// `uniform` and `normal`, as the integer operations of Philox4x32-10 (Salmon, Moraes, Dror and
// Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011).
#pragma once

#include <array>

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// `integers` are the seed, the index and two more, of any integer type. The result depends on
/// their values alone, and is of the float `type`.
NodeId add_noise(Graph& graph, Op distribution, const std::array<NodeId, 4>& integers, Type type);

}  // namespace cuexpr::compiler
