#include "compiler/graph/expansions.hpp"

#include <algorithm>

#include "syntax/definitions.hpp"

namespace cuexpr::compiler {
namespace {

/// A value with the sign of `id`, where a computed NaN counts as positive. The sign that hardware
/// gives one depends on the order of the operands, which each kernel's compiler is free to choose.
NodeId sure_sign(Graph& graph, NodeId id) {
  const auto number = [&](double value) { return graph.number(graph.type_of(id), value); };
  const bool is_negated = graph[id].is(Op::Negate);
  const NodeId inner = is_negated ? graph[id].operands[0] : id;
  const NodeId source = graph[inner].is(Op::ToFloat64) ? graph[inner].operands[0] : inner;
  if (graph.is_uniform(id)) return id;
  if (graph[source].kind != Node::Kind::Load && !graph[source].is(Op::CopySign)) {
    return graph.apply(Op::Where, graph.apply(Op::Equal, id, id), id, number(0));
  }
  if (!is_negated) return id;
  return graph.apply(Op::Where, graph.apply(Op::SignBit, inner), number(1), number(-1));
}

NodeId expand_shorthand(Graph& graph, Op op, const Operands& operands) {
  return syntax::meaning_of(op).evaluate<NodeId>(
      operands,
      [&](Scalar value) { return graph.number(graph.type_of(operands[0]), value.real()); },
      [&](Op own, std::span<const NodeId> nodes) {
        Operands given{no_node, no_node, no_node};
        std::ranges::copy(nodes, given.begin());
        return expand(graph, own, given);
      });
}

}  // namespace

NodeId expand(Graph& graph, Op op, const Operands& operands) {
  if (!detail::operation(op).meaning.empty()) return expand_shorthand(graph, op, operands);
  const auto [a, b, c] = operands;
  const Type type = graph.type_of(a);
  const auto number = [&](double value) { return graph.number(type, value); };
  switch (op) {
    case Op::Positive: return a;
    case Op::Invert: {
      const Cell ones = type == Type::Int32 ? Cell{0xffffffffU} : ~Cell{0};
      return graph.apply(Op::BitXor, a, graph.constant(type, ones));
    }
    case Op::Greater: return graph.apply(Op::Less, b, a);
    case Op::GreaterEqual: return graph.apply(Op::LessEqual, b, a);
    case Op::And: return graph.apply(Op::BitAnd, a, b);
    case Op::Or: return graph.apply(Op::BitOr, a, b);
    case Op::Not: return graph.apply(Op::BitXor, a, number(1));
    case Op::SignBit: return graph.apply(op, sure_sign(graph, a));
    case Op::CopySign: return graph.apply(op, a, sure_sign(graph, b));
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round: return detail::is_float(type) ? graph.apply(op, a) : a;
    default: return graph.apply(op, a, b, c);
  }
}

NodeId expand_literal_power(Graph& graph, NodeId base, double exponent) {
  const Type type = graph.type_of(base);
  if (exponent == 0) return graph.number(type, 1);
  if (exponent == 0.5) return graph.apply(Op::Sqrt, base);
  if (exponent == 1) return base;
  if (exponent == 2) return graph.apply(Op::Square, base);
  if (exponent == 3) return graph.apply(Op::Multiply, graph.apply(Op::Square, base), base);
  if (exponent == 4) return graph.apply(Op::Square, graph.apply(Op::Square, base));
  if (exponent == -1 || exponent == -2 || exponent == -3 || exponent == -4) {
    const NodeId power = expand_literal_power(graph, base, -exponent);
    return graph.apply(Op::Divide, graph.number(type, 1), power);
  }
  return no_node;
}

}  // namespace cuexpr::compiler
