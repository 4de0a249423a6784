#include "compiler/types/type_rules.hpp"

#include <algorithm>

#include "compiler/graph/expansions.hpp"
#include "syntax/definitions.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Typing;

bool all_weak(std::span<const Value> values) { return std::ranges::all_of(values, &Value::weak); }

/// An integer or a bool, of any size.
bool is_whole(const Value& value) { return !is_float(value.dtype) || Literals::is_long(value); }

bool any_float(std::span<const Value> values) {
  return std::ranges::any_of(values, [](const Value& value) { return is_float(value.dtype); });
}

Op cast_to_float(DType dtype) { return dtype == DType::Float64 ? Op::ToFloat64 : Op::ToFloat32; }

}  // namespace

std::optional<Value> TypeRules::apply(Op op, std::span<const Value> operands, syntax::Span span) {
  span_ = span;
  if (op == Op::Dot) op = Op::Multiply;
  if (op == Op::Direction) op = Op::Sign;
  if (const std::optional<Value> plain = apply_to_real(op, operands)) return plain;
  if (const std::optional<Value> exact = literals_.apply(op, operands, span)) return exact;

  std::array<Value, 3> narrowed;
  if (std::ranges::any_of(operands, Literals::is_long)) {
    if (const auto mask = op == Op::Mod ? mask_for_remainder(operands) : std::nullopt) return mask;
    // In arithmetic, a literal that only a uint64 holds is one only beside another.
    if (!is_arithmetic(op) || std::ranges::count(operands, DType::UInt64, &Value::dtype) > 0) {
      std::ranges::transform(operands, narrowed.begin(),
                             [this](const Value& value) { return literals_.as_uint64(value); });
      operands = std::span{narrowed}.first(operands.size());
    }
  }
  std::optional<Value> result = apply_typed(op, operands);
  if (result && result->dtype == DType::Int64)
    result->unsigned_bytes = unsigned_bytes_of(op, operands);
  return result;
}

/// The operations that depend only on their operand's type, which by now is a real one.
std::optional<Value> TypeRules::apply_to_real(Op op, std::span<const Value> operands) {
  const Value& x = operands.front();
  switch (op) {
    case Op::RealPart:
    case Op::Conjugate: return x;
    case Op::ImagPart: return Value{graph_.number(graph_.type_of(x.node), 0), x.dtype, x.weak};
    case Op::IsBool: return literal(x.dtype == DType::Bool);
    case Op::IsSingle: return literal(x.dtype == DType::Float32);
    case Op::IsComplex: return literal(false);
    case Op::MustBeReal: return literal(true);
    case Op::ToInt8: return cast_to_narrow(x, DType::Int8);
    case Op::ToInt16: return cast_to_narrow(x, DType::Int16);
    case Op::ToUInt8: return cast_to_narrow(x, DType::UInt8);
    case Op::ToUInt16: return cast_to_narrow(x, DType::UInt16);
    case Op::ToUInt32: return cast_to_narrow(x, DType::UInt32);
    case Op::RoundTo: {
      if (is_float(operands[1].dtype) && literals_.is_literal(operands[1])) {
        syntax::fail_at(text_, span_, ErrorKind::Type, "the digits of 'round' must be an integer");
      }
      if (!is_float(arithmetic_type(Op::Positive, {&x, 1})) && !is_float(operands[1].dtype))
        return round_integer(x, operands[1]);
      return calculate(op, operands, arithmetic_type(op, {&x, 1}));
    }
    default: return std::nullopt;
  }
}

Value TypeRules::cast_to_narrow(const Value& value, DType dtype) {
  const Type type = machine_type(dtype);
  const Bounds range = Bounds::of(dtype);
  const NodeId clipped = expand(
      graph_, Op::Clip,
      {graph_.convert(to_wrapped(value), type), graph_.number(type, static_cast<double>(range.low)),
       graph_.number(type, static_cast<double>(range.high))});
  Value narrow = value_of_input(graph_, clipped, dtype);
  narrow.is_narrow_cast = true;
  return narrow;
}

Value TypeRules::round_integer(const Value& value, const Value& digits) {
  static constinit syntax::Definitions<1> meaning;
  if (literals_.integer_of(digits).value_or(-1) >= 0) return value;
  return meaning
      .get(
          0, "x, digits",
          "unit = int64(round(exp10(float64(clip(-digits, 0, 18))))); q = x // unit; r = x % unit\n"
          "digits < -18 ? 0*x : (q + (r > unit - r or (r == unit - r and q % 2 == 1)))*unit")
      .evaluate<Value>(
          std::array{value, digits}, [this](Scalar number) { return literal(number); },
          [this](Op op, std::span<const Value> operands) {
            return apply(op, operands, span_).value();
          });
}

std::optional<Value> TypeRules::apply_typed(Op op, std::span<const Value> operands) {
  const Value& first = operands.front();
  switch (detail::operation(op).typing) {
    case Typing::Comparison: return Value{compare(op, operands), DType::Bool, all_weak(operands)};
    case Typing::Choice: return choose(operands);
    case Typing::Logical: {
      const NodeId node = expand(graph_, op, {truth(first), truth(operands.back()), no_node});
      return Value{node, DType::Bool, all_weak(operands)};
    }
    case Typing::Cast: {
      if (op == Op::ToBool) return Value{truth(first), DType::Bool};
      constexpr std::array dtypes{DType::Int32, DType::Int64, DType::UInt64, DType::Float32,
                                  DType::Float64};
      const NodeId node = op == Op::ToFloat32 || op == Op::ToFloat64
                              ? to_float(first, op)
                              : graph_.apply(op, to_wrapped(first));
      return Value{node, dtypes[static_cast<std::size_t>(graph_.type_of(node))]};
    }
    case Typing::Test: {
      // Every 64-bit integer is finite and keeps its sign as a float32.
      const bool is_wide = first.dtype == DType::Float64 || history_.may_wrap(first);
      const NodeId real = convert(first, is_wide ? DType::Float64 : DType::Float32);
      return Value{expand(graph_, op, {real, no_node, no_node}), DType::Bool, first.weak};
    }
    case Typing::Bitwise:
    case Typing::Shift: return apply_to_bits(op, operands);
    default:
      return op == Op::Power ? power(operands)
                             : calculate(op, operands, arithmetic_type(op, operands));
  }
}

std::optional<Value> TypeRules::apply_to_bits(Op op, std::span<const Value> operands) {
  DType dtype = promote(operands);
  if (is_float(dtype)) return std::nullopt;
  if (dtype == DType::Bool && op == Op::Invert) op = Op::Not;
  if (dtype == DType::Bool && detail::operation(op).typing == Typing::Shift) {
    dtype = arithmetic_type(op, operands);
  }

  Operands nodes{no_node, no_node, no_node};
  std::ranges::transform(operands, nodes.begin(), [&](const Value& value) {
    to_wrapped(value);
    return convert(value, dtype);
  });
  const bool weak = all_weak(operands);
  if (weak && op == Op::ShiftLeft) {
    require({.kind = Check::Kind::NoOverflow,
             .op = op,
             .nodes = {operands.front().node, operands.back().node}});
  }
  if (const int bytes = op == Op::Invert ? unsigned_bytes_of(op, operands) : 0; bytes != 0) {
    op = Op::BitXor;
    nodes[1] = graph_.constant(Type::Int64, (Cell{1} << 8U * bytes) - 1);
  }
  return Value{expand(graph_, op, nodes), dtype, weak};
}

Value TypeRules::settle(Value value) {
  if (value.is_narrow_cast) return value;
  if (!float_type_) value = literals_.as_uint64(value);
  const bool takes_option = value.weak && is_float(value.dtype) && float_type_;
  const DType dtype = takes_option ? *float_type_ : promote({&value, 1});
  if (is_float(dtype)) return {convert(value, dtype), dtype};
  value.node = graph_.convert(value.node, machine_type(dtype));
  value.dtype = dtype;
  value.weak = false;
  return value;
}

NodeId TypeRules::to_float(const Value& value, Op cast) {
  if (is_float(value.dtype) || !history_.may_wrap(value)) return graph_.apply(cast, value.node);
  return history_.arithmetic().rounded(history_.true_value(value), cast);
}

NodeId TypeRules::to_wrapped(const Value& value) {
  for (const Check& check : history_.take_checks(value)) require(check);
  return value.node;
}

/// Whether these operands make an integer, though the rules for arrays would make a float.
bool TypeRules::stays_whole(std::span<const Value> operands) const {
  return is_unbounded_ && std::ranges::all_of(operands, is_whole);
}

DType TypeRules::arithmetic_type(Op op, std::span<const Value> operands) const {
  const Typing typing = detail::operation(op).typing;
  const bool weak = all_weak(operands);
  const bool is_integer = typing == Typing::Shift || (is_arithmetic(op) && stays_whole(operands));
  if (float_type_ && !weak && !is_integer) return *float_type_;

  const DType dtype = promote(operands);
  if (typing == Typing::Float) return is_float(dtype) ? dtype : DType::Float64;
  if (is_integer && is_float(dtype)) return DType::Int64;
  if (dtype != DType::Bool || typing == Typing::KeepsBool) return dtype;
  return weak ? DType::Int64 : DType::Int32;
}

/// An operation keeps a narrow unsigned width if its result cannot leave that range.
std::uint8_t TypeRules::unsigned_bytes_of(Op op, std::span<const Value> operands) const {
  if ((can_overflow(op) && op != Op::FloorDivide && op != Op::Abs) ||
      detail::operation(op).typing == Typing::Cast) {
    return 0;
  }
  operands = operands.subspan(op == Op::Where ? 1 : 0);
  const std::uint8_t bytes = std::ranges::max(operands, {}, &Value::unsigned_bytes).unsigned_bytes;
  const auto is_within = [&](const Value& value) {
    if (!value.weak) return value.unsigned_bytes != 0 || value.dtype == DType::Bool;
    // Masking clears the high bits, whatever the mask is.
    return op == Op::BitAnd || literals_.integer_of(value).value_or(0) >> 8U * bytes == 0;
  };
  return std::ranges::all_of(operands, is_within) ? bytes : 0;
}

Value TypeRules::calculate(Op op, std::span<const Value> operands, DType dtype) {
  if (dtype != DType::Bool && !is_float(dtype)) return calculate_integer(op, operands, dtype);
  if ((op == Op::Jn || op == Op::Yn) && graph_.is_uniform(operands[0].node)) {
    require({.kind = Check::Kind::BesselOrder, .nodes = {operands[0].node, operands[0].node}});
  }

  Operands nodes{no_node, no_node, no_node};
  std::ranges::transform(operands, nodes.begin(), [&](const Value& value) {
    return op == Op::Where && &value == operands.data() ? value.node : convert(value, dtype);
  });
  NodeId node = no_node;
  if (op == Op::Power && literals_.is_literal(operands[1])) {
    node = expand_literal_power(graph_, nodes[0], graph_.number_of(operands[1].node).value());
  }
  return {node != no_node ? node : expand(graph_, op, nodes), dtype, all_weak(operands)};
}

Value TypeRules::calculate_integer(Op op, std::span<const Value> given, DType dtype) {
  Value result{no_node, dtype, all_weak(given)};
  if (result.weak && can_overflow(op)) result.dtype = DType::Int64;

  std::vector<Value> operands{given.begin(), given.end()};
  const std::span<Value> numbers = std::span{operands}.subspan(op == Op::Where ? 1 : 0);
  const bool has_scalar_exponent =
      op == Op::Power && operands[1].weak && !literals_.is_literal(operands[1]);
  // A weak integer must fit the array that it meets, and so is known to from here on.
  for (Value& value : numbers) {
    if (is_unbounded_ || result.weak || !value.weak || literals_.is_literal(value)) continue;
    to_wrapped(value);
    value = {convert(value, dtype), dtype};
  }
  result.history = history_.record(op, operands, result.dtype);

  if (is_unbounded_ && history_.may_wrap(result)) {
    if (result.dtype == DType::Int32) result.dtype = DType::Int64;
    result.node =
        history_.arithmetic().wrapped(history_.true_value(result), machine_type(result.dtype));
    return result;
  }

  Operands nodes{operands[0].node, no_node, no_node};
  std::ranges::transform(numbers, nodes.begin() + (op == Op::Where ? 1 : 0),
                         [&](const Value& value) { return convert(value, result.dtype); });
  if (op == Op::Power && literals_.is_literal(operands[1])) {
    result.node =
        expand_literal_power(graph_, nodes[0], graph_.number_of(operands[1].node).value());
  }
  if (result.node == no_node) result.node = expand(graph_, op, nodes);

  if (has_scalar_exponent) {
    history_.defer(result.history, {.kind = Check::Kind::NaturalExponent,
                                    .nodes = {given[1].node, given[1].node},
                                    .span = span_});
  }
  if (result.weak && can_overflow(op)) {
    history_.defer(result.history, {.kind = Check::Kind::NoOverflow,
                                    .op = op,
                                    .nodes = {given.front().node, given.back().node},
                                    .span = span_});
  }
  return result;
}

/// `x % 2**64` is how people ask for the low bits, and no 64-bit divisor can give them.
std::optional<Value> TypeRules::mask_for_remainder(std::span<const Value> operands) {
  const WideInteger mask = literals_.integer_of(operands[1]).value_or(0) - 1;
  const bool is_signed = mask == std::numeric_limits<std::int64_t>::max();
  if (is_float(operands[0].dtype) || (float_type_ && !is_unbounded_) ||
      (!is_signed && mask != std::numeric_limits<std::uint64_t>::max())) {
    return std::nullopt;
  }
  const DType dtype =
      is_signed && operands[0].dtype != DType::UInt64 ? DType::Int64 : DType::UInt64;
  const Type type = machine_type(dtype);
  const NodeId bits = history_.arithmetic().wrapped(history_.true_value(operands[0]), type);
  return Value{graph_.apply(Op::BitAnd, bits, graph_.constant(type, static_cast<Cell>(mask))),
               dtype};
}

Value TypeRules::power(std::span<const Value> operands) {
  const Value& exponent = operands[1];
  if (operands[0].dtype == DType::Bool && exponent.dtype == DType::Bool && span_.in(text_) == "^") {
    syntax::fail_at(text_, span_, ErrorKind::Type, "'^' between two bools is ambiguous",
                    "it means power here; write xor(a, b) for exclusive or");
  }

  const DType dtype = arithmetic_type(Op::Power, operands);
  if (is_float(dtype)) return calculate(Op::Power, operands, dtype);
  if (literals_.integer_of(exponent).value_or(0) < 0) {
    return calculate(Op::Power, operands,
                     float_type_ && !all_weak(operands) ? *float_type_ : DType::Float64);
  }
  const bool may_be_negative = is_signed_integer(exponent.dtype) ||
                               (exponent.dtype != DType::Bool && exponent.history != no_history);
  if (exponent.weak || !may_be_negative || is_unbounded_) {
    return calculate(Op::Power, operands, dtype);
  }
  // A power that is a whole number is still exact, which pow doesn't promise.
  const UnboundedArithmetic& arithmetic = history_.arithmetic();
  const std::array integers{history_.true_value(operands[0]), history_.true_value(exponent)};
  return {arithmetic.rounded(arithmetic.apply(Op::Power, integers)), DType::Float64};
}

NodeId TypeRules::compare(Op op, std::span<const Value> operands) {
  const auto true_value = [this](const Value& value) {
    return is_whole(value) ? history_.true_value(value)
                           : history_.arithmetic().from_float(convert(value, DType::Float64));
  };
  const auto has_more_digits_than_float = [this](const Value& value) {
    return is_whole(value) && !history_.bounds(value).within({-0x1p53L, 0x1p53L});
  };
  if (!std::ranges::all_of(operands, is_whole)) {
    const DType dtype = promote(operands);
    if (!is_unbounded_ || dtype != DType::Float64 ||
        std::ranges::none_of(operands, has_more_digits_than_float)) {
      return expand(graph_, op,
                    {convert(operands[0], dtype), convert(operands[1], dtype), no_node});
    }
  } else if (!any_float(operands)) {
    // Integers that have not wrapped are compared in the narrowest type that holds both.
    for (const DType dtype : {DType::Int32, DType::Int64, DType::UInt64}) {
      const Type type = machine_type(dtype);
      const auto is_held = [&](const Value& value) {
        const bool is_narrowed =
            !literals_.is_literal(value) && bytes_of(graph_.type_of(value.node)) > bytes_of(type);
        return !history_.may_wrap(value) && !is_narrowed &&
               history_.bounds(value).within(Bounds::of(dtype));
      };
      if (!std::ranges::all_of(operands, is_held)) continue;
      return expand(graph_, op,
                    {graph_.convert(operands[0].node, type), graph_.convert(operands[1].node, type),
                     no_node});
    }
  }
  const std::array sides{true_value(operands[0]), true_value(operands[1])};
  return history_.arithmetic().compare(op, sides[0], sides[1]);
}

Value TypeRules::choose(std::span<const Value> operands) {
  const std::span<const Value> branches = operands.subspan(1);
  DType dtype = promote(branches);
  if (stays_whole(branches)) {
    if (is_float(dtype)) dtype = DType::Int64;
  } else if (float_type_ && !all_weak(operands) &&
             (is_float(dtype) || (all_weak(branches) && dtype != DType::Bool))) {
    // Choosing is not arithmetic, so it leaves arrays of integers as they are.
    dtype = *float_type_;
  }
  const Value condition{truth(operands[0]), DType::Bool, operands[0].weak};
  return calculate(Op::Where, std::array{condition, branches[0], branches[1]}, dtype);
}

NodeId TypeRules::convert(const Value& value, DType dtype) {
  if (is_float(dtype)) return to_float(value, cast_to_float(dtype));
  if (value.weak && value.dtype != dtype && value.dtype != DType::Bool) {
    require({.kind = Check::Kind::Fits, .dtype = dtype, .nodes = {value.node, value.node}});
  }
  return graph_.convert(value.node, machine_type(dtype));
}

NodeId TypeRules::truth(const Value& value) {
  if (value.dtype == DType::Bool) return value.node;
  const NodeId node = history_.may_wrap(value) ? to_float(value, Op::ToFloat64) : value.node;
  return expand(graph_, Op::ToBool, {node, no_node, no_node});
}

void TypeRules::require(Check check) {
  if (check.span.length == 0) check.span = span_;
  const auto [first, second] = check.nodes;
  if (graph_.is_constant(first) && graph_.is_constant(second)) {
    enforce(check, graph_, {graph_[first].payload, graph_[second].payload}, text_);
  } else {
    checks_.push_back(check);
  }
}

}  // namespace cuexpr::compiler
