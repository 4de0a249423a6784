#include "compiler/program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/promotion.hpp"
#include "compiler/schedule.hpp"
#include "compiler/selection.hpp"

namespace cuexpr::compiler {

Program compile(const Source& source, Signature signature) {
  Program program;
  program.typed = lower(source, signature);
  program.order = schedule(program.typed);
  program.signature = std::move(signature);

  const Graph& graph = program.typed.graph;
  int cell_bytes = 4;
  for (const NodeId id : program.order) {
    const Node& node = graph[id];
    cell_bytes = std::max({cell_bytes, bytes_of(node.type), bytes_of(node.result())});
    if (node.kind == Node::Kind::Load) program.bytes_read += element_bytes(node.storage);
    if (detail::is_user_op(node.op))
      program.user_function = graph.functions()->functions[detail::user_function_of(node.op)].name;
    if (node.kind == Node::Kind::Operation) program.cost += detail::operation(node.op).cost;
  }
  for (const Result& result : program.typed.results) {
    cell_bytes = std::max(cell_bytes, element_bytes(result.storage));
    program.bytes_written += element_bytes(result.storage);
  }
  program.bytecode = assemble(
      select_steps(program.typed, program.order, plan_fetches(graph, program.order, cell_bytes),
                   cell_bytes, program.signature.stores_last),
      cell_bytes);
  return program;
}

Cell Arguments::value_of(Argument argument) const {
  switch (argument.kind) {
    case Argument::Kind::Input: return std::bit_cast<Cell>(inputs[argument.index]);
    case Argument::Kind::Output: return std::bit_cast<Cell>(outputs[argument.index]);
    default: return uniforms[argument.index];
  }
}

void link(const Bytecode& bytecode, const Arguments& arguments, detail::Instruction* code) {
  std::ranges::copy(bytecode.code, code);
  for (const Patch& patch : bytecode.patches) {
    code[patch.instruction].value = arguments.value_of(patch.argument);
  }
}

}  // namespace cuexpr::compiler
