#include "compiler/graph/rewrites.hpp"

#include <cmath>

namespace cuexpr::compiler {
namespace {

/// The x of -x, or `no_node`.
NodeId negated(const Graph& graph, NodeId id) {
  return graph[id].is(Op::Negate) && !graph.is_uniform(id) ? graph[id].operands[0] : no_node;
}

NodeId rewrite_add(Graph& graph, NodeId a, NodeId b) {
  // Among floats only -0 is neutral: -0 + 0 is +0.
  const std::optional<double> addend = graph.number_of(b);
  if (addend == 0.0 && (!detail::is_float(graph.type_of(b)) || std::signbit(*addend))) return a;
  if (const NodeId x = negated(graph, b); x != no_node) return graph.apply(Op::Subtract, a, x);
  if (const NodeId x = negated(graph, a); x != no_node) return graph.apply(Op::Subtract, b, x);
  return no_node;
}

NodeId rewrite_subtract(Graph& graph, NodeId a, NodeId b) {
  if (negated(graph, b) == no_node && !graph.is_uniform(b)) return no_node;
  return graph.apply(Op::Add, a, graph.apply(Op::Negate, b));
}

/// For a product or a quotient.
NodeId rewrite_scaling(Graph& graph, Op op, NodeId a, NodeId b) {
  if (graph.number_of(b) == 1.0) return a;
  if (const NodeId x = negated(graph, a); x != no_node && graph.is_uniform(b)) {
    return graph.apply(op, x, graph.apply(Op::Negate, b));
  }
  return no_node;
}

NodeId rewrite_divide(Graph& graph, NodeId a, NodeId b) {
  if (const std::optional<double> divisor = graph.number_of(b)) {
    // Only a power of two has an exact reciprocal, and only if that is in float32's range too.
    int exponent = 0;
    if (std::abs(std::frexp(*divisor, &exponent)) == 0.5 && std::abs(exponent) < 126) {
      return graph.apply(Op::Multiply, a, graph.number(graph.type_of(b), 1 / *divisor));
    }
  }
  return rewrite_scaling(graph, Op::Divide, a, b);
}

/// For `//` or `%`. No GPU divides integers in hardware, but the host can find a multiplier once.
NodeId rewrite_integer_division(Graph& graph, Op op, NodeId a, NodeId b) {
  const Type type = graph.type_of(b);
  if (detail::is_float(type) || !graph.is_uniform(b) || graph.is_uniform(a)) return no_node;
  const NodeId quotient = graph.apply(Op::QuotientBy, a, graph.apply(Op::Reciprocal, b), b);
  if (op == Op::FloorDivide) return quotient;
  const NodeId zero = graph.number(type, 0);
  return graph.apply(Op::Where, graph.apply(Op::NotEqual, b, zero),
                     graph.apply(Op::Subtract, a, graph.apply(Op::Multiply, quotient, b)), zero);
}

}  // namespace

NodeId rewrite(Graph& graph, const Node& node) {
  const auto [a, b, c] = node.operands;
  switch (node.op) {
    case Op::Add: return rewrite_add(graph, a, b);
    case Op::Subtract: return rewrite_subtract(graph, a, b);
    case Op::Multiply:
      return a == b ? graph.apply(Op::Square, a) : rewrite_scaling(graph, node.op, a, b);
    case Op::Divide: return rewrite_divide(graph, a, b);
    case Op::FloorDivide:
    case Op::Mod: return rewrite_integer_division(graph, node.op, a, b);
    case Op::BitXor: return graph.number_of(b) == 0.0 ? a : no_node;
    case Op::Negate: return negated(graph, a);
    case Op::Square:
    case Op::Abs: {
      const NodeId x = node.type == Type::UInt64 ? no_node : negated(graph, a);
      return x == no_node ? no_node : graph.apply(node.op, x);
    }
    case Op::Where:
      if (graph.is_constant(a)) return graph[a].payload != 0 ? b : c;
      return b == c ? b : no_node;
    case Op::AsInt64:
    case Op::AsUInt64: {
      const bool undoes = graph[a].is(Op::AsInt64) || graph[a].is(Op::AsUInt64);
      return undoes ? graph.apply(node.op, graph[a].operands[0]) : no_node;
    }
    case Op::ToInt64: {
      // Loading an integer fills the cell anyway.
      const Node source = graph[a];
      if (source.kind != Node::Kind::Load || source.type != Type::Int32) return no_node;
      return graph.load(static_cast<std::uint32_t>(source.payload), source.storage, Type::Int64);
    }
    default: return no_node;
  }
}

}  // namespace cuexpr::compiler
