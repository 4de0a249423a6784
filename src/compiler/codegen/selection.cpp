#include "compiler/codegen/selection.hpp"

#include <algorithm>
#include <utility>

#include "compiler/types/promotion.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Action;
using detail::Form;
using detail::TransferCall;

constexpr std::size_t most_fetched_or_prefetched = 32;

// A value is computed again if that takes few steps from an input, and many have gone by since its
// last use.
constexpr int most_steps_to_recompute = 3;
constexpr std::size_t most_idle_steps = 60;

class Selector {
 public:
  Selector(const Signature& signature, const TypedFormula& typed, int cell_bytes, bool recomputes)
      : signature_(signature),
        typed_(typed),
        graph_(typed.graph),
        cell_bytes_(cell_bytes),
        last_uses_(recomputes ? graph_.size() : 0) {
    selection_.value_count = graph_.size();
  }

  Selection run(std::span<const NodeId> order, std::vector<Fetch> fetches) && {
    const bool stores_last = signature_.stores_last;
    selection_.fetches = std::move(fetches);
    selection_.steps.reserve(order.size() + typed_.results.size());
    // Each result is stored as soon as it exists, which frees its slot.
    std::vector<std::pair<NodeId, std::uint32_t>> waiting;
    waiting.reserve(typed_.results.size());
    for (std::uint32_t output = 0; output < typed_.results.size(); ++output) {
      waiting.emplace_back(typed_.results[output].node, output);
    }
    std::ranges::sort(waiting);
    for (const NodeId id : order) {
      select(id);
      if (stores_last) continue;
      for (const auto& [node, output] :
           std::ranges::equal_range(waiting, id, {}, &std::pair<NodeId, std::uint32_t>::first)) {
        store(output);
      }
    }
    for (const auto& [node, output] : waiting) {
      if (stores_last || graph_.is_uniform(node)) store(output);
    }
    return std::move(selection_);
  }

 private:
  void select(NodeId id) {
    const Node& node = graph_[id];
    if (!last_uses_.empty()) refresh_operands(id);
    if (node.kind == Node::Kind::Load) {
      load(id);
    } else if (node.kind == Node::Kind::Spread) {
      selection_.steps.push_back({.handler = {Action::Spread},
                                  .argument{},
                                  .reads = {no_node, in_rows(node.operands[0]), no_node},
                                  .result = id,
                                  .value = node.payload});
      accumulator_ = id;
    } else if (node.kind == Node::Kind::LookUp) {
      add({.handler = {Action::LookUp, node.storage},
           .argument = uniform(node.operands[1]),
           .result = id},
          in_rows(node.operands[0]));
    } else if (detail::is_hot_on(node.op, node.type, cell_bytes_)) {
      hot(id);
    } else {
      const bool is_user = detail::is_user_op(node.op);
      Step step{.handler = {.action = is_user ? Action::User : Action::Cold,
                            .first = {node.op, node.type}},
                .argument{},
                .result = id};
      std::ranges::transform(node.inputs(), step.reads.begin(),
                             [this](NodeId operand) { return in_rows(operand); });
      selection_.steps.push_back(step);
      accumulator_ = no_node;
    }
  }

  // NOLINTBEGIN(misc-no-recursion): no deeper than most_steps_to_recompute
  void refresh_operands(NodeId id) {
    for (const NodeId operand : graph_[id].inputs()) {
      if (selection_.steps.size() - last_uses_[operand] > most_idle_steps && is_cheap(operand)) {
        refresh_operands(operand);
        hot(operand);
      }
      last_uses_[operand] = selection_.steps.size();
    }
    last_uses_[id] = selection_.steps.size();
  }
  // NOLINTEND(misc-no-recursion)

  /// Whether a few of the cheapest operations make it from one input and uniform values.
  [[nodiscard]] bool is_cheap(NodeId id) const {
    const auto varies = [this](NodeId operand) { return !graph_.is_uniform(operand); };
    for (int steps = 0; steps < most_steps_to_recompute; ++steps) {
      const Node& node = graph_[id];
      if (node.kind != Node::Kind::Operation || std::ranges::count_if(node.inputs(), varies) != 1 ||
          !detail::is_hot_on(node.op, node.type, cell_bytes_) ||
          detail::operation(node.op).cost > 1)
        return false;
      id = *std::ranges::find_if(node.inputs(), varies);
      if (graph_[id].kind == Node::Kind::Load) return true;
    }
    return false;
  }

  void load(NodeId id) {
    const auto is_this = [id](const Fetch& fetch) { return fetch.result == id; };
    if (std::ranges::any_of(selection_.fetches, is_this)) return;
    const Node& node = graph_[id];
    const Argument array{Argument::Kind::Input, static_cast<std::uint32_t>(node.payload)};
    if (const std::optional<TransferCall> call = transfer_for(signature_, node)) {
      return transfer(*call, array, no_node, id);
    }
    add({.handler = {Action::Load, node.storage}, .argument = array, .result = id}, no_node);
  }

  void hot(NodeId id) {
    const Node& node = graph_[id];
    auto [a, b, c] = node.operands;
    const detail::Operation& row = detail::operation(node.op);
    const bool commutes = row.obeys(detail::sets::commutes);
    const bool swapped = (row.arity == 2 || commutes) && !graph_.is_uniform(b) &&
                         (graph_.is_uniform(a) || (b == accumulator_ && a != b));
    if (swapped) std::swap(a, b);

    Step step{.handler = {.action = Action::Compute}, .argument{}, .result = id};
    Form form = Form::Acc;
    if (row.arity == 2) {
      const bool reversed = swapped && !commutes;
      if (graph_.is_uniform(b)) {
        form = reversed ? Form::ConstAcc : Form::AccConst;
        step.argument = uniform(b);
      } else {
        form = reversed ? Form::SlotAcc : Form::AccSlot;
        step.reads[1] = b;
      }
    } else if (row.arity == 3) {
      if (graph_.is_uniform(c)) {
        form = Form::AccSlotConst;
        step.argument = uniform(c);
        step.reads[1] = in_rows(b);
      } else if (graph_.is_uniform(b)) {
        form = Form::AccConstSlot;
        step.argument = uniform(b);
        step.reads[1] = c;
      } else {
        form = Form::AccSlotSlot;
        step.reads = {no_node, b, c};
      }
    }
    step.handler.first = {node.op, detail::handler_type(node.op, node.type, cell_bytes_), form};
    add(step, in_rows(a));
  }

  void store(std::uint32_t output) {
    const Result& result = typed_.results[output];
    if (result.follows) return;
    const Argument array{Argument::Kind::Output, output};
    if (const std::optional<TransferCall> call = transfer_for(signature_, typed_, output)) {
      return transfer(*call, array, in_rows(result.node), no_node);
    }
    add({.handler = {Action::Store, result.storage}, .argument = array}, in_rows(result.node));
  }

  void transfer(TransferCall call, Argument array, ValueId from, ValueId to) {
    selection_.steps.push_back({{Action::Transfer}, array, {from, no_node, no_node}, to, call});
    accumulator_ = no_node;
  }

  /// The node as a value that has a cell in every row.
  ValueId in_rows(NodeId id) {
    if (!graph_.is_uniform(id)) return id;
    const ValueId value = selection_.value_count++;
    add({.handler = {Action::Constant}, .argument = uniform(id), .result = value}, no_node);
    return value;
  }

  [[nodiscard]] Argument uniform(NodeId id) const {
    return {Argument::Kind::Uniform, graph_.uniform_index(id)};
  }

  void add(Step step, ValueId wanted_in_accumulator) {
    if (wanted_in_accumulator != accumulator_) step.reads[0] = wanted_in_accumulator;
    const Action action = step.handler.action;
    accumulator_ = action == Action::Store ? wanted_in_accumulator : step.result;
    selection_.steps.push_back(step);
  }

  const Signature& signature_;
  const TypedFormula& typed_;
  const Graph& graph_;
  int cell_bytes_;
  std::vector<std::size_t> last_uses_;  // in steps, for each node; empty if none is recomputed
  Selection selection_;
  ValueId accumulator_ = no_node;
};

}  // namespace

std::optional<TransferCall> transfer_for(const Signature& signature, const Node& load) {
  if (!signature.inputs[load.payload].mapped) return std::nullopt;
  return TransferCall{0, TransferCall::Kind::Gather, load.storage, {}, false};
}

std::optional<TransferCall> transfer_for(const Signature& signature, const TypedFormula& typed,
                                         std::size_t output) {
  const Result& result = typed.results[output];
  if (result.fold) {
    return TransferCall{0, TransferCall::Kind::Reduce, result.storage, *result.fold,
                        bytes_of(typed.graph.type_of(result.node)) == 4};
  }
  if (!signature.outputs[output].mapped) return std::nullopt;
  return TransferCall{0, TransferCall::Kind::Scatter, result.storage, {}, false};
}

std::vector<Fetch> plan_fetches(const Signature& signature, const Graph& graph,
                                std::span<const NodeId> order, int cell_bytes) {
  std::vector<Fetch> fetches;
  std::vector<Fetch> gathers;
  std::size_t in_slots = 0;
  for (const NodeId id : order) {
    const Node& node = graph[id];
    if (node.kind != Node::Kind::Load) continue;
    const InputType input = signature.inputs[node.payload];
    const int bytes = element_bytes(node.storage);
    const bool has_room =
        signature.shared_slots > 0 ? input.shared_slot != detail::no_slot : in_slots < most_fetched;
    const bool gets_slot = bytes == cell_bytes && node.storage != Storage::Float64AsFloat32 &&
                           input.kind == InputType::Kind::Array && has_room;
    if (gets_slot) ++in_slots;
    if (gets_slot || (!input.mapped && fetches.size() < most_fetched_or_prefetched)) {
      (input.mapped ? gathers : fetches)
          .push_back({static_cast<std::uint32_t>(node.payload), bytes, gets_slot ? id : no_node,
                      input.shared_slot, input.mapped});
    }
  }
  fetches.insert(fetches.end(), gathers.begin(), gathers.end());
  return fetches;
}

Selection select_steps(const Signature& signature, const TypedFormula& typed,
                       std::span<const NodeId> order, std::vector<Fetch> fetches, int cell_bytes,
                       bool recomputes) {
  return Selector{signature, typed, cell_bytes, recomputes}.run(order, std::move(fetches));
}

}  // namespace cuexpr::compiler
