#include "compiler/codegen/schedule.hpp"

#include <algorithm>
#include <cstdint>
#include <ranges>

namespace cuexpr::compiler {
namespace {

/// A node's operands, the one that needs most slots first, since nothing is held while it runs.
/// Among equals the first operand comes last, which leaves it in the accumulator.
Operands neediest_first(const Node& node, const std::vector<std::uint32_t>& needs) {
  Operands sorted{no_node, no_node, no_node};
  std::size_t count = 0;
  for (const NodeId operand : node.inputs()) {
    std::size_t place = count++;
    for (; place > 0 && needs[sorted[place - 1]] <= needs[operand]; --place) {
      sorted[place] = sorted[place - 1];
    }
    sorted[place] = operand;
  }
  return sorted;
}

/// Sethi and Ullman's numbers: the slots that each node would need if the graph were a tree.
std::vector<std::uint32_t> slot_needs(const Graph& graph) {
  std::vector<std::uint32_t> needs(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.is_uniform(id) || graph[id].kind == Node::Kind::Load) continue;
    needs[id] = 1;
    std::uint32_t held = 0;
    for (const NodeId operand : neediest_first(graph[id], needs)) {
      if (operand == no_node || needs[operand] == 0) break;
      needs[id] = std::max(needs[id], needs[operand] + held++);
    }
  }
  return needs;
}

std::vector<NodeId> depth_first_order(const TypedFormula& typed) {
  const Graph& graph = typed.graph;
  const std::vector<std::uint32_t> needs = slot_needs(graph);
  enum class State : std::uint8_t { Unseen, Opened, Placed };
  std::vector<State> states(graph.size());
  std::vector<NodeId> order;
  std::vector<NodeId> stack;
  order.reserve(graph.size());
  stack.reserve(graph.size());
  for (const Result& result : typed.results) {
    stack.push_back(result.node);
    while (!stack.empty()) {
      const NodeId id = stack.back();
      if (states[id] == State::Unseen && !graph.is_uniform(id)) {
        states[id] = State::Opened;
        const Operands operands = neediest_first(graph[id], needs);
        std::copy_if(operands.rbegin(), operands.rend(), std::back_inserter(stack),
                     [](NodeId operand) { return operand != no_node; });
        continue;
      }
      if (states[id] == State::Opened) order.push_back(id);
      states[id] = State::Placed;
      stack.pop_back();
    }
  }
  return order;
}

std::uint32_t most_live(const Graph& graph, const std::vector<NodeId>& order) {
  std::vector<bool> is_live(graph.size());
  std::uint32_t live = 0;
  std::uint32_t most = 0;
  for (const NodeId id : std::views::reverse(order)) {
    if (is_live[id]) --live;
    for (const NodeId operand : graph[id].inputs()) {
      if (is_live[operand] || graph.is_uniform(operand)) continue;
      is_live[operand] = true;
      most = std::max(most, ++live);
    }
  }
  return most;
}

}  // namespace

std::vector<NodeId> schedule(const TypedFormula& typed) {
  std::vector<NodeId> depth_first = depth_first_order(typed);
  constexpr std::uint32_t few_enough = 8;
  const std::uint32_t live = most_live(typed.graph, depth_first);
  if (live <= few_enough) return depth_first;

  // Depth first is best for a tree. Where much is shared, as when one loop of statements updates
  // two running values, the order in which the formula was written can be far better.
  std::vector<NodeId> written = depth_first;
  std::ranges::sort(written);
  return most_live(typed.graph, written) < live ? written : depth_first;
}

}  // namespace cuexpr::compiler
