#include "compiler/types/look_ups.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace cuexpr::compiler {
namespace {

/// `position` is an Int32 node that is in range.
Value read_element(Graph& graph, const Table& table, NodeId position) {
  if (table.stored == DType::Float64 && table.dtype == DType::Float32) {
    return {graph.look_up(position, table.address, Storage::Float64AsFloat32, Type::Float32),
            table.dtype};
  }
  const NodeId node = graph.look_up(position, table.address, storage_to_load(table.stored),
                                    machine_type(table.stored));
  return value_of_input(graph, node, table.dtype);
}

}  // namespace

NodeId length_of(Graph& graph, const Table& table, int axis) {
  const auto constant = [&](Cell cell) { return graph.constant(Type::Int64, cell); };
  const NodeId shifted = graph.apply(Op::ShiftRight, table.lengths, constant(Cell{32} * axis));
  return graph.convert(graph.apply(Op::BitAnd, shifted, constant(0xffffffffU)), Type::Int32);
}

LookUp look_up(Graph& graph, TypeRules& rules, const Table& table,
               std::span<const Value> positions) {
  const NodeId zero = graph.number(Type::Int32, 0);
  NodeId flat = no_node;
  NodeId is_inside = no_node;
  for (int axis = 0; axis < std::ssize(positions); ++axis) {
    const Value& given = positions[axis];
    const NodeId length = length_of(graph, table, axis);
    // A table has fewer than 2^31 elements, so a position that saturates is still outside.
    NodeId position = graph.convert(rules.to_wrapped(given), Type::Int32);
    NodeId is_within = graph.apply(Op::Less, position, length);
    if (rules.history().may_wrap(given) || rules.history().bounds(given).low < 0) {
      position = graph.apply(Op::Where, graph.apply(Op::Less, position, zero),
                             graph.apply(Op::Add, position, length), position);
      is_within = graph.apply(Op::BitAnd, is_within, graph.apply(Op::LessEqual, zero, position));
    }
    flat = axis == 0 ? position
                     : graph.apply(Op::Add, graph.apply(Op::Multiply, flat, length), position);
    is_inside = axis == 0 ? is_within : graph.apply(Op::BitAnd, is_inside, is_within);
  }
  Value value = read_element(graph, table, graph.apply(Op::Where, is_inside, flat, zero));
  const double outside = is_float(table.dtype) ? std::numeric_limits<double>::quiet_NaN() : 0;
  value.node = graph.apply(Op::Where, is_inside, value.node,
                           graph.number(graph.type_of(value.node), outside));
  return {value, is_inside};
}

Value read_knot(Graph& graph, const Table& table, NodeId position, NodeId offset) {
  const NodeId last =
      graph.apply(Op::Add, length_of(graph, table, 0), graph.number(Type::Int32, -1));
  const NodeId wanted = graph.apply(Op::Add, graph.convert(position, Type::Int32),
                                    graph.convert(offset, Type::Int32));
  return read_element(graph, table, graph.apply(Op::Min, wanted, last));
}

Value find_segment(Graph& graph, TypeRules& rules, const Table& table, int steps, const Value& x,
                   syntax::Span span) {
  const NodeId one = graph.number(Type::Int32, 1);
  NodeId first = graph.number(Type::Int32, 0);
  NodeId candidates = graph.apply(Op::Subtract, length_of(graph, table, 0), one);
  for (int step = 0; step < steps; ++step) {
    const NodeId half = graph.apply(Op::ShiftRight, candidates, one);
    const NodeId probe = graph.apply(Op::Add, first, half);
    const std::array sides{read_element(graph, table, probe), x};
    first =
        graph.apply(Op::Where, rules.apply(Op::LessEqual, sides, span).value().node, probe, first);
    candidates = graph.apply(Op::Subtract, candidates, half);
  }
  return {first, DType::Int32};
}

NodeId may_lie_outside(Graph& graph, TypeRules& rules, const Value& position, Op made_by,
                       std::span<const Value> operands, NodeId length) {
  const auto number = [&](long double value) {
    return graph.number(Type::Float64, static_cast<double>(value));
  };
  const auto uniform = [&](const Value& value) {
    return graph.is_uniform(value.node) ? graph.convert(value.node, Type::Float64) : no_node;
  };
  const NodeId end = graph.convert(length, Type::Float64);
  NodeId may = graph.number(Type::Int32, 1);
  const auto unless_within = [&](NodeId low, NodeId high) {
    if (low == no_node || high == no_node) return;
    const NodeId leaves = graph.apply(
        Op::BitOr, graph.apply(Op::LessEqual, end, high),
        graph.apply(Op::Less, graph.apply(Op::Min, low, high), graph.apply(Op::Negate, end)));
    may = graph.apply(Op::BitAnd, may, leaves);
  };

  unless_within(uniform(position), uniform(position));
  if (const IntegerHistory& history = rules.history(); !history.may_wrap(position)) {
    const Bounds bounds = history.bounds(position);
    unless_within(number(bounds.low), number(bounds.high));
  }
  if (made_by == Op::Clip) unless_within(uniform(operands[1]), uniform(operands[2]));
  if (const NodeId divisor = made_by == Op::Mod ? uniform(operands[1]) : no_node;
      divisor != no_node)
    unless_within(number(0), graph.apply(Op::Add, graph.apply(Op::Abs, divisor), number(-1)));
  return may;
}

}  // namespace cuexpr::compiler
