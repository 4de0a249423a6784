// The compiler's entry point, and its result.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/codegen/assembler.hpp"
#include "compiler/lowering.hpp"

namespace cuexpr::compiler {

/// A formula compiled for one signature. It holds no scalar's value and no address.
struct Program {
  Signature signature;
  TypedFormula typed;
  std::vector<NodeId> order;
  Bytecode bytecode;
  std::int64_t cost = 0;  ///< Roughly, GPU instructions a row.
  int bytes_read = 0;     ///< For each row.
  int bytes_written = 0;
  bool folds_moments = false;
  const char* user_function = nullptr;  ///< One of those that it calls for each row, if any.
};

Program compile(const Source& source, Signature signature);

/// Copies the instructions to `code`, with the call's constants and addresses filled in.
void link(const Bytecode& bytecode, const Arguments& arguments, detail::Instruction* code);

}  // namespace cuexpr::compiler
