// The loops that apply one handler, or one cold operation, to the rows of a tile.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

namespace cuexpr::cpu {

/// A loop may round its rows up to a multiple of this, so that none needs a scalar tail.
inline constexpr int rows_in_group = 16;

constexpr unsigned in_whole_groups(unsigned rows) {
  return (rows + rows_in_group - 1) & ~unsigned{rows_in_group - 1};
}

/// Whether an operation is a few instructions. The others mostly call a maths library.
constexpr bool is_inline(detail::Op op) {
  using enum detail::Op;
  for (const detail::Op cheap_only_on_a_gpu :
       {Exp, Exp2, FastSin, FastCos, FastExp, FastLog, RoundToOdd}) {
    if (op == cheap_only_on_a_gpu) return false;
  }
  return detail::operation(op).cost <= detail::operation(Divide).cost;
}

/// `result` may be any of the operands. A cold operation takes `accumulator` and `first`. The
/// halves of a Pair take `first` and `second`, and the constants of `instruction` and of the next
/// one.
using Loop = void (*)(void* result, const void* accumulator, const void* first, const void* second,
                      const detail::Instruction* instruction, unsigned rows);

struct LoopTable {
  Loop of_handler[detail::HandlerTable::capacity]{};  ///< For Compute, Pair and Constant.
  Loop of_cold[detail::op_count][detail::type_count]{};
};

/// For the instruction set in use.
const LoopTable& loop_table(int cell_bytes);

}  // namespace cuexpr::cpu
