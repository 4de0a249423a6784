#include "compiler/program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/codegen/schedule.hpp"
#include "compiler/codegen/selection.hpp"
#include "compiler/types/promotion.hpp"

namespace cuexpr::compiler {

Program compile(const Source& source, Signature signature) {
  Program program;
  program.typed = lower(source, signature);
  program.order = schedule(program.typed);
  program.signature = std::move(signature);

  const Graph& graph = program.typed.graph;
  const auto note_fold = [&](detail::Fold fold) {
    constexpr int cost_of_cell = 6;
    program.cost += cost_of_cell * cells_of(fold);
    program.folds_moments |= gives_moments(fold);
  };
  constexpr int cost_of_look_up = 4;
  int cell_bytes = 4;
  for (const NodeId id : program.order) {
    const Node& node = graph[id];
    cell_bytes = std::max({cell_bytes, bytes_of(node.type), bytes_of(node.result())});
    if (node.kind == Node::Kind::Load) program.bytes_read += element_bytes(node.storage);
    if (detail::is_user_op(node.op))
      program.user_function = graph.functions()->functions[detail::user_function_of(node.op)].name;
    if (node.kind == Node::Kind::Operation) program.cost += detail::operation(node.op).cost;
    if (node.kind == Node::Kind::LookUp) program.cost += cost_of_look_up;
    if (node.kind == Node::Kind::Spread)
      note_fold(std::bit_cast<detail::SpreadCall>(node.payload).fold);
  }
  for (const Result& result : program.typed.results) {
    if (result.fold) {
      cell_bytes = std::max(cell_bytes, bytes_of(graph.type_of(result.node)));
      if (!result.follows) note_fold(*result.fold);
      continue;
    }
    cell_bytes = std::max(cell_bytes, element_bytes(result.storage));
    program.bytes_written += element_bytes(result.storage);
  }
  std::vector<Fetch> fetches = plan_fetches(program.signature, graph, program.order, cell_bytes);
  program.bytecode = assemble(
      select_steps(program.signature, program.typed, program.order, std::move(fetches), cell_bytes),
      cell_bytes, program.signature.shared_slots);
  return program;
}

void link(const Bytecode& bytecode, const Arguments& arguments, detail::Instruction* code) {
  std::ranges::copy(bytecode.code, code);
  for (const Relocation& relocation : bytecode.relocations) {
    code[relocation.instruction].value = arguments.value_of(relocation.argument);
  }
}

}  // namespace cuexpr::compiler
