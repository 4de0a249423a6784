// What the textbook machine does for one row.
#pragma once

#include <cuexpr/detail/ops/meaning.hpp>

#include "textbook.hpp"

namespace compare::textbook {

namespace detail = cuexpr::detail;

template <detail::Op Which, detail::Type T>
inline constexpr bool needs_wide_cells =
    detail::bytes_of(T) == 8 || detail::bytes_of(detail::result_type(Which, T)) == 8;

/// Replaces an operation's operands, on top of the stack, with its result.
template <class Cell>
struct Operate {
  Cell* stack;
  int& depth;

  template <detail::Op Which, detail::Type T>
  CUEXPR_INLINE void visit() {
    if constexpr (sizeof(Cell) == 8 || !needs_wide_cells<Which, T>) {
      constexpr int arity = detail::arity_of<Which>;
      depth -= arity - 1;
      Cell* operands = stack + depth - 1;
      operands[0] = detail::compute<Which, T>(operands[0], operands[arity > 1 ? 1 : 0],
                                              operands[arity > 2 ? 2 : 0]);
    }
  }
};

template <class Cell>
CUEXPR_INLINE Cell run_row(const Instruction* code, int length, std::size_t row) {
  // An array that is indexed at run time cannot be in registers.
  Cell stack[stack_size];
  Cell shared[shared_size];
  int depth = 0;
  Operate<Cell> operate{stack, depth};
  for (int counter = 0; counter < length; ++counter) {
    const Instruction instruction = code[counter];
    switch (instruction.kind) {
      case Instruction::Kind::Operation:
        detail::visit_operation(instruction.op, instruction.type, operate);
        break;
      case Instruction::Kind::Constant:
        stack[depth++] = static_cast<Cell>(instruction.value);
        break;
      case Instruction::Kind::Load32:
        stack[depth++] = detail::bit_cast<const detail::UInt32*>(instruction.value)[row];
        break;
      case Instruction::Kind::Load64:
        stack[depth++] =
            static_cast<Cell>(detail::bit_cast<const detail::UInt64*>(instruction.value)[row]);
        break;
      case Instruction::Kind::Keep: shared[instruction.value] = stack[depth - 1]; break;
      case Instruction::Kind::Recall: stack[depth++] = shared[instruction.value]; break;
    }
  }
  return stack[0];
}

}  // namespace compare::textbook
