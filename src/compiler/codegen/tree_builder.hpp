// Generates the code of the virtual strategy.
#pragma once

#include "compiler/program.hpp"

namespace cuexpr::compiler {

/// The program as expression trees, in the format of vm/tree_code.hpp. A value that is shared,
/// or that would make a tree too deep, is computed by a statement of its own and kept.
Bytecode build_trees(const Program& program);

}  // namespace cuexpr::compiler
