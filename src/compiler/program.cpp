#include "compiler/program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/codegen/schedule.hpp"
#include "compiler/codegen/selection.hpp"
#include "compiler/types/promotion.hpp"

namespace cuexpr::compiler {
namespace {

/// A program with all the slots runs in few warps, which wait on every dispatch. So one that must
/// spill anyway makes do with fewer slots and live values, unless that makes it much longer. A
/// batch keeps its slots, since its inputs are pinned to the first.
Bytecode generate_bytecode(const Program& program, int cell_bytes) {
  constexpr int slots_if_spilling = 8;
  static_assert(slots_if_spilling >= most_fetched, "nothing can spill among the fetches");
  const Signature& signature = program.signature;
  const std::vector<Fetch> fetches =
      plan_fetches(signature, program.typed.graph, program.order, cell_bytes);
  const auto generate = [&](bool is_frugal) {
    return assemble(
        select_steps(signature, program.typed, program.order, fetches, cell_bytes, is_frugal),
        cell_bytes, signature.shared_slots, is_frugal ? slots_if_spilling : most_slots);
  };
  Bytecode roomy = generate(false);
  if (roomy.spills == 0 || signature.shared_slots > 0) return roomy;
  Bytecode frugal = generate(true);
  return 2 * frugal.code.size() <= 3 * roomy.code.size() ? std::move(frugal) : std::move(roomy);
}

}  // namespace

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
  program.bytecode = generate_bytecode(program, cell_bytes);
  return program;
}

void link(const Bytecode& bytecode, const Arguments& arguments, detail::Instruction* code) {
  std::ranges::copy(bytecode.code, code);
  for (const Relocation& relocation : bytecode.relocations) {
    code[relocation.instruction].value = arguments.value_of(relocation.argument);
  }
}

}  // namespace cuexpr::compiler
