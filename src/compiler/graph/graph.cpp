#include "compiler/graph/graph.hpp"

#include <cuexpr/detail/ops/meaning.hpp>

#include <algorithm>
#include <bit>
#include <cassert>
#include <tuple>
#include <utility>

#include "compiler/graph/approximations.hpp"
#include "compiler/graph/rewrites.hpp"

namespace cuexpr::compiler {
namespace {

struct HostComputer {
  std::array<Cell, 3> operands;
  Cell result = 0;

  template <Op Which, Type T>
  void visit() {
    result = detail::compute<Which, T>(operands[0], operands[1], operands[2]);
  }
};

Op cast_to(Type type) {
  constexpr std::array casts{Op::ToInt32, Op::ToInt64, Op::ToUInt64, Op::ToFloat32, Op::ToFloat64};
  return casts[static_cast<std::size_t>(type)];
}

std::size_t hash(const Node& node) {
  std::uint64_t state = static_cast<std::uint64_t>(node.op) << 16U |
                        static_cast<std::uint64_t>(node.type) << 8U |
                        static_cast<std::uint64_t>(node.kind);
  const auto mix = [&state](std::uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    state ^= state >> 32U;
  };
  mix(std::uint64_t{node.operands[0]} << 32U);
  mix(std::uint64_t{node.operands[1]} << 32U | node.operands[2]);
  mix(node.payload);
  mix(0);  // a float's bits differ at the top, and the bucket is taken from the bottom
  return state;
}

}  // namespace

Cell compute_on_host(Op op, Type type, const std::array<Cell, 3>& operands) {
  HostComputer computer{operands};
  detail::visit_operation(op, type, computer);
  return computer.result;
}

Graph::Graph(std::size_t expected_nodes, const FormulaOptions& options)
    : fast_(options.fast), functions_(table_of(options.functions)) {
  const std::size_t capacity = expected_nodes + expected_nodes / 2 + 8;
  nodes_.reserve(capacity);
  uniform_index_.reserve(capacity);
  uniforms_.reserve(std::min<std::size_t>(capacity, 32));
  buckets_.assign(std::bit_ceil(2 * capacity), no_node);
}

NodeId Graph::constant(Type type, Cell cell) { return intern({.type = type, .payload = cell}); }

NodeId Graph::number(Type type, double value) {
  return constant(type,
                  compute_on_host(cast_to(type), Type::Float64, {std::bit_cast<Cell>(value)}));
}

NodeId Graph::scalar(std::uint32_t input, Type type) {
  return intern({.kind = Node::Kind::Scalar, .type = type, .payload = input});
}

NodeId Graph::load(std::uint32_t input, Storage storage, Type type) {
  return intern({.kind = Node::Kind::Load, .type = type, .storage = storage, .payload = input});
}

NodeId Graph::spread(NodeId rows, detail::SpreadCall call) {
  return intern({.kind = Node::Kind::Spread,
                 .type = type_of(rows),
                 .operands = {rows, no_node, no_node},
                 .payload = std::bit_cast<Cell>(call)});
}

NodeId Graph::look_up(NodeId position, NodeId table, Storage storage, Type type) {
  return intern({.kind = Node::Kind::LookUp,
                 .type = type,
                 .storage = storage,
                 .operands = {position, table, no_node}});
}

NodeId Graph::convert(NodeId node, Type type) { return apply(cast_to(type), node); }

std::optional<double> Graph::number_of(NodeId id) const {
  if (!is_constant(id)) return std::nullopt;
  const Node& node = nodes_[id];
  return std::bit_cast<double>(compute_on_host(Op::ToFloat64, node.type, {node.payload}));
}

Cell Graph::compute(const Node& node, const std::array<Cell, 3>& operands) const {
  if (!detail::is_user_op(node.op)) return compute_on_host(node.op, node.type, operands);
  const std::array<const void*, 3> addresses{operands.data(), &operands[1], &operands[2]};
  Cell result = 0;
  functions_->functions[detail::user_function_of(node.op)].compute(
      node.type == Type::Float64, sizeof result, addresses.data(), &result, 1);
  return result;
}

NodeId Graph::apply(Op op, NodeId a, NodeId b, NodeId c) {
  Node node{.kind = Node::Kind::Operation, .op = op, .operands = {a, b, c}};
  node.type = type_of(node.inputs().back());
  assert(detail::operation(op).takes(node.type));
  if (detail::operation(op).typing == detail::Typing::Cast && node.result() == node.type) return a;

  if (std::ranges::all_of(node.inputs(), [this](NodeId id) { return is_constant(id); })) {
    std::array<Cell, 3> cells{};
    std::ranges::transform(node.inputs(), cells.begin(),
                           [this](NodeId id) { return nodes_[id].payload; });
    return constant(node.result(), compute(node, cells));
  }

  // One order for commuting operands lets a+b share with b+a, and puts a constant on the right.
  const auto rank = [this](NodeId id) { return std::tuple{is_uniform(id), is_constant(id), id}; };
  if (detail::operation(op).obeys(detail::sets::commutes) && rank(a) > rank(b)) {
    std::swap(node.operands[0], node.operands[1]);
  }
  NodeId simpler = rewrite(*this, node);
  if (simpler == no_node && fast_) simpler = approximate(*this, node);
  return simpler != no_node ? simpler : intern(node);
}

NodeId& Graph::bucket_for(const Node& node) {
  for (std::size_t index = hash(node);; ++index) {
    NodeId& bucket = buckets_[index & (buckets_.size() - 1)];
    if (bucket == no_node || nodes_[bucket] == node) return bucket;
  }
}

NodeId Graph::intern(const Node& node) {
  if (2 * nodes_.size() >= buckets_.size()) {
    buckets_.assign(std::max<std::size_t>(2 * buckets_.size(), 16), no_node);
    for (NodeId id = 0; id < size(); ++id) bucket_for(nodes_[id]) = id;
  }
  NodeId& bucket = bucket_for(node);
  if (bucket != no_node) return bucket;

  bucket = size();
  nodes_.push_back(node);
  const bool uniform =
      node.kind != Node::Kind::Load && node.kind != Node::Kind::Spread &&
      node.kind != Node::Kind::LookUp &&
      std::ranges::all_of(node.inputs(), [this](NodeId id) { return is_uniform(id); });
  uniform_index_.push_back(uniform ? static_cast<std::uint32_t>(uniforms_.size()) : no_node);
  if (uniform) uniforms_.push_back(bucket);
  return bucket;
}

}  // namespace cuexpr::compiler
