#pragma once

#include <cuexpr/dtype.hpp>

#include <algorithm>
#include <string>

#include "compiler/codegen/opcodes.hpp"
#include "compiler/program.hpp"

namespace cuexpr::testing {

/// Compiles the last statement. The name `k` is a weak float, and any other an array of `dtype`.
inline compiler::Program compiled(const std::string& text, DType dtype = DType::Float32,
                                  const FormulaOptions& options = {}) {
  using Kind = compiler::InputType::Kind;
  const syntax::Expression expression = syntax::read_expression(text, options.constants);
  compiler::Signature signature{.inputs{}, .outputs{{expression.result, std::nullopt}}};
  for (const syntax::FreeName& name : expression.names) {
    if (name.name == "k") {
      signature.inputs.push_back({Kind::Weak, DType::Float64});
    } else {
      signature.inputs.push_back({name.builtin ? Kind::Absent : Kind::Array, dtype});
    }
  }
  return compiler::compile({text, expression, options}, signature);
}

/// The operations done for each row, in order, such as "Sin Square".
inline std::string operations_of(const compiler::Program& program) {
  std::string labels;
  for (const compiler::NodeId id : program.order) {
    const compiler::Node& node = program.typed.graph[id];
    if (node.kind != compiler::Node::Kind::Operation) continue;
    labels += (labels.empty() ? "" : " ") + std::string{detail::operation(node.op).label};
  }
  return labels;
}

inline std::ptrdiff_t count_of(detail::Action action, const compiler::Bytecode& bytecode) {
  return std::count_if(
      bytecode.code.begin() + bytecode.fetches, bytecode.code.end(),
      [&](const detail::Instruction& instruction) {
        return compiler::handler_of(instruction.opcode, bytecode.cell_bytes).action == action;
      });
}

}  // namespace cuexpr::testing
