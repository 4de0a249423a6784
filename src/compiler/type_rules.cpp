#include "compiler/type_rules.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/expansions.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Typing;

bool all_weak(std::span<const Value> values) { return std::ranges::all_of(values, &Value::weak); }

bool any_float(std::span<const Value> values) {
  return std::ranges::any_of(values, [](const Value& value) { return is_float(value.dtype); });
}

}  // namespace

Value TypeRules::literal(const Scalar& scalar) {
  const DType dtype = dtype_of_scalar(scalar);
  return {graph_.constant(machine_type(dtype), cell_of_scalar(scalar)), dtype, true};
}

std::optional<Value> TypeRules::apply(Op op, std::span<const Value> operands, syntax::Span span) {
  span_ = span;
  const Value& first = operands.front();
  switch (const Typing typing = detail::operation(op).typing) {
    case Typing::Comparison: return compare(op, operands);
    case Typing::Choice: return choose(operands);
    case Typing::Logical: {
      const NodeId node = expand(graph_, op, {truth(first), truth(operands.back()), no_node});
      return Value{node, DType::Bool, all_weak(operands)};
    }
    case Typing::Cast: {
      if (op == Op::ToBool) return Value{truth(first), DType::Bool};
      constexpr std::array dtypes{DType::Int32, DType::Int64, DType::UInt64, DType::Float32,
                                  DType::Float64};
      const NodeId node = graph_.apply(op, first.node);
      return Value{node, dtypes[static_cast<std::size_t>(graph_.type_of(node))]};
    }
    case Typing::Test: {
      // Every integer is finite and keeps its sign as a float32.
      const DType dtype = first.dtype == DType::Float64 ? DType::Float64 : DType::Float32;
      return Value{expand(graph_, op, {convert(first, dtype), no_node, no_node}), DType::Bool,
                   first.weak};
    }
    case Typing::Bitwise:
    case Typing::Shift: {
      DType dtype = promote(operands);
      if (is_float(dtype)) return std::nullopt;
      if (dtype == DType::Bool && op == Op::Invert) op = Op::Not;
      if (dtype == DType::Bool && typing == Typing::Shift) dtype = arithmetic_type(op, operands);
      return calculate(op, operands, dtype);
    }
    default:
      return op == Op::Power ? power(operands)
                             : calculate(op, operands, arithmetic_type(op, operands));
  }
}

Value TypeRules::settle(Value value) {
  const bool takes_option = value.weak && is_float(value.dtype) && float_type_;
  const DType dtype = takes_option ? *float_type_ : promote({&value, 1});
  return {convert(value, dtype), dtype};
}

DType TypeRules::arithmetic_type(Op op, std::span<const Value> operands) const {
  const Typing typing = detail::operation(op).typing;
  const bool weak = all_weak(operands);
  if (float_type_ && !weak && typing != Typing::Shift) return *float_type_;
  const DType dtype = promote(operands);
  if (typing == Typing::Float) return is_float(dtype) ? dtype : DType::Float64;
  if (dtype != DType::Bool || typing == Typing::KeepsBool) return dtype;
  return weak ? DType::Int64 : DType::Int32;
}

Value TypeRules::calculate(Op op, std::span<const Value> operands, DType dtype) {
  const bool weak = all_weak(operands);
  if (weak && dtype != DType::Bool && !is_float(dtype) && can_overflow(op)) {
    if (std::ranges::all_of(operands, [this](const Value& value) { return is_literal(value); })) {
      return calculate_literals(op, operands);
    }
    dtype = DType::Int64;
    require({.kind = Check::Kind::NoOverflow,
             .op = op,
             .nodes = {operands.front().node, operands.back().node}});
  }
  if ((op == Op::Jn || op == Op::Yn) && graph_.is_uniform(operands[0].node)) {
    require({.kind = Check::Kind::BesselOrder, .nodes = {operands[0].node, operands[0].node}});
  }

  Operands nodes{no_node, no_node, no_node};
  std::ranges::transform(operands, nodes.begin(),
                         [&](const Value& value) { return convert(value, dtype); });
  NodeId node = no_node;
  if (op == Op::Power && is_literal(operands[1])) {
    node = expand_literal_power(graph_, nodes[0], graph_.number_of(operands[1].node).value());
  }
  const Value result{node != no_node ? node : expand(graph_, op, nodes), dtype, weak};
  // A literal is a uint64 only when it has to be.
  if (dtype == DType::UInt64 && is_literal(result)) return literal(graph_[result.node].payload);
  return result;
}

Value TypeRules::calculate_literals(Op op, std::span<const Value> operands) {
  const WideInteger a = integer_of(operands.front());
  const WideInteger b = integer_of(operands.back());
  if (const std::optional<WideInteger> exact = compute_exactly(op, a, b)) {
    if (fits(*exact, Type::Int64)) return literal(static_cast<std::int64_t>(*exact));
    if (fits(*exact, Type::UInt64) && promote(operands) == DType::UInt64) {
      return literal(static_cast<std::uint64_t>(*exact));
    }
    return literal(static_cast<double>(*exact));
  }
  if (op == Op::ShiftLeft)
    return literal(static_cast<double>(a) * std::exp2(static_cast<double>(b)));
  return calculate(op, operands, DType::Float64);
}

Value TypeRules::power(std::span<const Value> operands) {
  const Value& exponent = operands[1];
  if (operands[0].dtype == DType::Bool && exponent.dtype == DType::Bool && span_.in(text_) == "^") {
    syntax::fail_at(text_, span_, ErrorKind::Type, "'^' between two bools is ambiguous",
                    "it means power here; write xor(a, b) for exclusive or");
  }
  DType dtype = arithmetic_type(Op::Power, operands);
  if (!is_float(dtype) && exponent.weak) {
    if (!is_literal(exponent)) {
      require({.kind = Check::Kind::NaturalExponent, .nodes = {exponent.node, exponent.node}});
    } else if (integer_of(exponent) < 0) {
      dtype = DType::Float64;
    }
  }
  return calculate(Op::Power, operands, dtype);
}

Value TypeRules::compare(Op op, std::span<const Value> operands) {
  Value result{no_node, DType::Bool, all_weak(operands)};
  if (any_float(operands)) {
    const DType dtype = promote(operands);
    result.node =
        expand(graph_, op, {convert(operands[0], dtype), convert(operands[1], dtype), no_node});
    return result;
  }

  // Integers are compared by value, in the narrowest type that holds both.
  for (const Type type : {Type::Int32, Type::Int64, Type::UInt64}) {
    const auto is_held = [&](const Value& value) {
      if (is_literal(value)) return fits(integer_of(value), type);
      if (type == Type::UInt64) return !is_signed_integer(value.dtype);
      return graph_.type_of(value.node) <= type;
    };
    if (std::ranges::all_of(operands, is_held)) {
      result.node = expand(graph_, op,
                           {graph_.convert(operands[0].node, type),
                            graph_.convert(operands[1].node, type), no_node});
      return result;
    }
  }
  result.node = compare_mixed_signs(op, operands[0].node, operands[1].node);
  return result;
}

NodeId TypeRules::compare_mixed_signs(Op op, NodeId a, NodeId b) {
  const bool first_is_signed = graph_.type_of(a) != Type::UInt64;
  const NodeId signed_side = first_is_signed ? a : b;
  const NodeId is_negative =
      graph_.apply(Op::Less, signed_side, graph_.constant(graph_.type_of(signed_side), 0));
  const NodeId lesser = graph_.constant(Type::Int32, 0);
  const NodeId greater = graph_.constant(Type::Int32, 1);
  const NodeId if_negative =
      expand(graph_, op,
             {first_is_signed ? lesser : greater, first_is_signed ? greater : lesser, no_node});
  const NodeId otherwise = expand(
      graph_, op, {graph_.convert(a, Type::UInt64), graph_.convert(b, Type::UInt64), no_node});
  return graph_.apply(Op::Where, is_negative, if_negative, otherwise);
}

Value TypeRules::choose(std::span<const Value> operands) {
  const std::span<const Value> branches = operands.subspan(1);
  const bool weak = all_weak(operands);
  DType dtype = promote(branches);
  // Choosing is not arithmetic, so it leaves arrays of integers as they are.
  if (float_type_ && !weak && (is_float(dtype) || (all_weak(branches) && dtype != DType::Bool))) {
    dtype = *float_type_;
  }
  const Operands nodes{truth(operands[0]), convert(branches[0], dtype),
                       convert(branches[1], dtype)};
  return {expand(graph_, Op::Where, nodes), dtype, weak};
}

bool TypeRules::is_literal(const Value& value) const {
  return value.weak && graph_.is_constant(value.node);
}

WideInteger TypeRules::integer_of(const Value& literal) const {
  return integer_in(graph_[literal.node].payload, graph_.type_of(literal.node));
}

NodeId TypeRules::convert(const Value& value, DType dtype) {
  if (value.weak && value.dtype != dtype && value.dtype != DType::Bool && !is_float(dtype)) {
    require({.kind = Check::Kind::Fits, .dtype = dtype, .nodes = {value.node, value.node}});
  }
  return graph_.convert(value.node, machine_type(dtype));
}

NodeId TypeRules::truth(const Value& value) {
  if (value.dtype == DType::Bool) return value.node;
  return expand(graph_, Op::ToBool, {value.node, no_node, no_node});
}

void TypeRules::require(Check check) {
  check.span = span_;
  const auto [first, second] = check.nodes;
  if (graph_.is_constant(first) && graph_.is_constant(second)) {
    enforce(check, graph_, {graph_[first].payload, graph_[second].payload}, text_);
  } else {
    checks_.push_back(check);
  }
}

}  // namespace cuexpr::compiler
