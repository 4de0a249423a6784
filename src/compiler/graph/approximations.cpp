#include "compiler/graph/approximations.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cuexpr::compiler {
namespace {

/// `fused` of the factors of `product` and of `other`, or `no_node` if that would not pay.
NodeId fuse(Graph& graph, Op fused, NodeId product, NodeId other) {
  const Node node = graph[product];
  if (graph.is_uniform(product) || !(node.is(Op::Multiply) || node.is(Op::Square))) return no_node;
  const NodeId factor = node.inputs().back();
  // An instruction has room for one constant.
  if (graph.is_uniform(factor) && graph.is_uniform(other)) return no_node;
  return graph.apply(fused, node.operands[0], factor, other);
}

NodeId fuse_either(Graph& graph, Op if_first, Op if_second, NodeId a, NodeId b) {
  if (a == b) return no_node;  // x*y - x*y would become the product's rounding error
  const NodeId fused = fuse(graph, if_first, a, b);
  return fused != no_node ? fused : fuse(graph, if_second, b, a);
}

/// A scalar's reciprocal could overflow where the quotient would not, so only a literal's is taken.
NodeId divide_by_literal(Graph& graph, NodeId a, NodeId b) {
  const double size = std::abs(graph.number_of(b).value_or(0));
  constexpr double least = std::numeric_limits<float>::min();
  if (!(size >= least && size <= 1 / least)) return no_node;
  const NodeId reciprocal = graph.apply(Op::Divide, graph.number(graph.type_of(b), 1), b);
  return graph.apply(Op::Multiply, a, reciprocal);
}

}  // namespace

NodeId approximate(Graph& graph, const Node& node) {
  const auto is_uniform = [&](NodeId id) { return graph.is_uniform(id); };
  if (!detail::is_float(node.type) || std::ranges::all_of(node.inputs(), is_uniform))
    return no_node;
  const auto [a, b, c] = node.operands;
  const auto in_hardware = [&](Op op) {
    return node.type == Type::Float32 ? graph.apply(op, node.operands[0], node.operands[1])
                                      : no_node;
  };
  switch (node.op) {
    case Op::Add: return fuse_either(graph, Op::MulAdd, Op::MulAdd, a, b);
    case Op::Subtract: return fuse_either(graph, Op::MulSub, Op::SubMul, a, b);
    case Op::Divide: {
      const NodeId product = divide_by_literal(graph, a, b);
      return product != no_node ? product : in_hardware(Op::FastDivide);
    }
    case Op::Sqrt: return in_hardware(Op::FastSqrt);
    case Op::Sin: return in_hardware(Op::FastSin);
    case Op::Cos: return in_hardware(Op::FastCos);
    case Op::Exp: return in_hardware(Op::FastExp);
    case Op::Log: return in_hardware(Op::FastLog);
    default: return no_node;
  }
}

}  // namespace cuexpr::compiler
