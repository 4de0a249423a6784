#include "compiler/codegen/tree_builder.hpp"

#include <cuexpr/detail/vm/tree_code.hpp>

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace cuexpr::compiler {
namespace {

using detail::Instruction;
using detail::TreeKind;
using detail::TreeTag;

class TreeBuilder {
 public:
  explicit TreeBuilder(const Program& program)
      : program_(program), graph_(program.typed.graph), values_(graph_.size()) {
    trees_.cell_bytes = program.bytecode.cell_bytes;
  }

  Bytecode run() && {
    count_uses();
    for (const Fetch& fetch :
         plan_fetches(program_.signature, graph_, program_.order, trees_.cell_bytes)) {
      trees_.add_fetch(fetch,
                       fetch.result == no_node ? detail::no_slot : slot_of(keep(fetch.result)));
    }
    add({TreeKind::Start, {}, {}, {}});
    for (const NodeId id : program_.order) cut_if_needed(id);
    for (std::uint32_t output = 0; output < program_.typed.results.size(); ++output) {
      const Result& result = program_.typed.results[output];
      if (result.follows) continue;
      add_tree(result.node);
      const Argument array{Argument::Kind::Output, output};
      if (const auto call = transfer_for(program_.signature, program_.typed, output)) {
        add_transfer(TreeKind::Transfer, array, *call);
      } else {
        add({TreeKind::Store, {}, {}, result.storage}, {}, array);
      }
    }
    add({TreeKind::End, {}, {}, {}});
    if (!transfers_.empty()) ++trees_.slots;  // one of their own, through which they pass rows
    for (const std::size_t record : transfers_) {
      trees_.code[record].operand = static_cast<detail::Slot>(trees_.slots);
    }
    return std::move(trees_);
  }

 private:
  /// The slots, and then the spill cells, numbered from 0.
  using Home = int;
  static constexpr Home no_home = -1;

  struct Value {
    std::uint32_t uses_left = 0;
    int depth = 0;
    Home home = no_home;
  };

  static detail::Slot slot_of(Home home) { return static_cast<detail::Slot>(home + 1); }

  void count_uses() {
    for (const NodeId id : program_.order) {
      for (const NodeId operand : graph_[id].inputs()) ++values_[operand].uses_left;
    }
    for (const Result& result : program_.typed.results) {
      if (!result.follows) ++values_[result.node].uses_left;
    }
  }

  void cut_if_needed(NodeId id) {
    Value& value = values_[id];
    if (value.home != no_home) return;
    for (const NodeId operand : graph_[id].inputs()) {
      value.depth = std::max(value.depth, values_[operand].depth + 1);
    }
    // The stores come last, and in place no load may be left for the tree under one.
    const bool is_urgent = graph_[id].kind == Node::Kind::Load && program_.signature.stores_last;
    if (value.uses_left == 1 && value.depth < detail::most_tree_depth && !is_urgent) return;
    add_tree(id);
    value.depth = 0;
    add_access(TreeKind::ToSlot, TreeKind::ToSpill, keep(id));
  }

  /// Returns the index of the tree's root.
  std::size_t add_tree(NodeId id) {  // NOLINT(misc-no-recursion): no deeper than most_tree_depth
    const Node& node = graph_[id];
    Value& value = values_[id];
    if (graph_.is_uniform(id)) {
      add({TreeKind::Constant, {}, {}, {}}, {},
          {Argument::Kind::Uniform, graph_.uniform_index(id)});
    } else if (value.home != no_home) {
      add_access(TreeKind::FromSlot, TreeKind::FromSpill, value.home);
      if (--value.uses_left == 0) free_homes_.push(value.home);
    } else if (node.kind == Node::Kind::Load) {
      const Argument array{Argument::Kind::Input, static_cast<std::uint32_t>(node.payload)};
      if (const auto call = transfer_for(program_.signature, node)) {
        add_transfer(TreeKind::Gather, array, *call);
      } else {
        add({TreeKind::Load, {}, {}, node.storage}, {}, array);
      }
    } else if (node.kind == Node::Kind::LookUp) {
      add_tree(node.operands[0]);
      add({TreeKind::LookUp, {}, {}, node.storage}, {},
          {Argument::Kind::Uniform, graph_.uniform_index(node.operands[1])});
    } else {
      std::vector<std::size_t> children;
      children.reserve(node.inputs().size());
      for (const NodeId operand : node.inputs()) children.push_back(add_tree(operand));
      Cell distances = 0;
      for (std::size_t which = 0; which < children.size(); ++which) {
        distances |= (trees_.code.size() - children[which]) << (16 * which);
      }
      const Type type = detail::handler_type(node.op, node.type, trees_.cell_bytes);
      add({TreeKind::Compute, node.op, type, {}}, {.value = distances});
    }
    return trees_.code.size() - 1;
  }

  Home keep(NodeId id) {
    if (free_homes_.empty()) free_homes_.push(home_count_++);
    trees_.slots = std::min(home_count_, most_slots);
    trees_.spills = home_count_ - trees_.slots;
    values_[id].home = free_homes_.top();
    free_homes_.pop();
    return values_[id].home;
  }

  void add_access(TreeKind for_slot, TreeKind for_spill, Home home) {
    if (home < most_slots) {
      add({for_slot, {}, {}, {}}, {.operand = slot_of(home)});
    } else {
      add({for_spill, {}, {}, {}}, {.value = static_cast<Cell>(home - most_slots)});
    }
  }

  void add_transfer(TreeKind kind, Argument array, detail::TransferCall call) {
    transfers_.push_back(trees_.code.size());
    add({kind, {}, {}, {}}, {.value = trees_.add_mapped(array, call)});
  }

  void add(TreeTag tag, Instruction record = {}, Argument argument = {}) {
    record.opcode = std::bit_cast<detail::Opcode>(tag);
    trees_.add(record, argument);
  }

  const Program& program_;
  const Graph& graph_;
  std::vector<Value> values_;
  Bytecode trees_;
  std::vector<std::size_t> transfers_;
  std::priority_queue<Home, std::vector<Home>, std::greater<>> free_homes_;  // slots first
  int home_count_ = 0;
};

}  // namespace

Bytecode build_trees(const Program& program) { return TreeBuilder{program}.run(); }

}  // namespace cuexpr::compiler
