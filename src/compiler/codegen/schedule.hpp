// Orders a graph's nodes for the machine.
#pragma once

#include <vector>

#include "compiler/lowering.hpp"

namespace cuexpr::compiler {

/// The nodes that the results need computed for each row, operands first, in an order that keeps
/// few values live at once.
std::vector<NodeId> schedule(const TypedFormula& typed);

}  // namespace cuexpr::compiler
