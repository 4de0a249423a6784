#include "compiler/types/literals.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/graph/expansions.hpp"

namespace cuexpr::compiler {
namespace {

/// Nothing if a WideInteger cannot hold them.
std::optional<WideInteger> read_digits(std::string_view digits) {
  std::optional<WideInteger> value = 0;
  for (const char digit : digits) {
    if (digit == '_') continue;
    value = compute_exactly(Op::Multiply, *value, 10);
    if (value) value = compute_exactly(Op::Add, *value, digit - '0');
    if (!value) break;
  }
  return value;
}

}  // namespace

Value Literals::add(const Scalar& scalar, syntax::Span span) {
  if (const auto* real = std::get_if<double>(&scalar.value()); real != nullptr && *real >= 0x1p64) {
    const std::string_view spelling = span.in(text_);
    if (!spelling.empty() && spelling.find_first_not_of("0123456789_") == std::string_view::npos) {
      return add_long(*real, read_digits(spelling));
    }
  }
  const DType dtype = dtype_of_scalar(scalar);
  return {graph_.constant(machine_type(dtype), cell_of_scalar(scalar)), dtype, true};
}

Value Literals::add_long(double rounded, std::optional<WideInteger> exact) {
  Value value = add(rounded);
  const long double bound = exact ? static_cast<long double>(*exact)
                                  : std::clamp<long double>(rounded, -0x1p200L, 0x1p200L);
  value.history =
      history_.record({graph_.constant(Type::Int64, static_cast<Cell>(exact.value_or(0))),
                       value.node,
                       graph_.constant(Type::Int32, exact ? 0 : 1),
                       {bound, bound}},
                      true);
  if (exact) long_integers_[value.history] = *exact;
  return value;
}

std::optional<WideInteger> Literals::integer_of(const Value& value) const {
  if (!is_literal(value)) return std::nullopt;
  if (!is_float(value.dtype)) {
    return integer_in(graph_[value.node].payload, graph_.type_of(value.node));
  }
  const auto found = long_integers_.find(value.history);
  return found != long_integers_.end() ? std::optional{found->second} : std::nullopt;
}

Value Literals::as_uint64(const Value& value) {
  const std::optional<WideInteger> exact = is_long(value) ? integer_of(value) : std::nullopt;
  return exact && fits(*exact, Type::UInt64) ? add(static_cast<std::uint64_t>(*exact)) : value;
}

std::optional<Value> Literals::apply(Op op, std::span<const Value> operands, syntax::Span span) {
  using detail::Typing;
  const auto all = [&](const auto& holds) { return std::ranges::all_of(operands, holds); };
  if (!all(
          [this](const Value& x) { return is_literal(x) && (!is_float(x.dtype) || is_long(x)); }) ||
      all([](const Value& x) { return x.dtype == DType::Bool; })) {
    return std::nullopt;
  }
  const Typing typing = detail::operation(op).typing;
  if (op == Op::Clip) {
    const Value raised = apply(Op::Max, operands.first(2), span).value_or(operands[0]);
    return apply(Op::Min, std::array{raised, operands[2]}, span);
  }
  const bool makes_integer = (is_arithmetic(op) && op != Op::Where) || typing == Typing::Bitwise ||
                             typing == Typing::Shift;
  if (!makes_integer && typing != Typing::Comparison) return std::nullopt;
  if (op == Op::Power && graph_.number_of(operands[1].node) < 0.0) return std::nullopt;

  const std::optional<WideInteger> a = integer_of(operands.front());
  const std::optional<WideInteger> b = integer_of(operands.back());
  if (!a || !b) return apply_rounded(op, operands, span);
  if (typing == Typing::Comparison) {
    const NodeId order = graph_.number(Type::Int32, int{*a > *b} - int{*a < *b});
    return Value{expand(graph_, op, {order, graph_.number(Type::Int32, 0), no_node}), DType::Bool,
                 true};
  }
  // A mask that only a uint64 holds is inverted as one.
  if (op == Op::Invert && !fits(*a, Type::Int64) && fits(*a, Type::UInt64)) {
    return add(~static_cast<std::uint64_t>(*a));
  }
  const std::optional<WideInteger> exact = compute_exactly(op, *a, *b);
  if (!exact) return apply_rounded(op, operands, span);
  if (fits(*exact, Type::Int64)) return add(static_cast<std::int64_t>(*exact));
  const Value result = add_long(static_cast<double>(*exact), exact);
  const bool meets_uint64 = !all([](const Value& x) { return x.dtype != DType::UInt64; });
  return meets_uint64 ? as_uint64(result) : result;
}

/// Beyond a WideInteger the low digits are lost. That is harmless while the result stays as large.
Value Literals::apply_rounded(Op op, std::span<const Value> operands, syntax::Span span) {
  using detail::Typing;
  const double a = graph_.number_of(operands.front().node).value();
  const double b = graph_.number_of(operands.back().node).value();
  const double larger = std::max(std::abs(a), std::abs(b));
  const auto real = [this](double value) { return graph_.number(Type::Float64, value); };
  const Typing typing = detail::operation(op).typing;
  if (typing == Typing::Comparison && std::abs(a - b) >= 0x1p-40 * larger) {
    return {expand(graph_, op, {real(a), real(b), no_node}), DType::Bool, true};
  }
  if (op == Op::ShiftLeft && b >= 0) return add_long(a * std::exp2(b), std::nullopt);
  if (is_arithmetic(op) && op != Op::Mod && op != Op::Fmod) {
    const NodeId node =
        expand(graph_, op, {real(a), operands.size() > 1 ? real(b) : no_node, no_node});
    const double result = graph_.number_of(node).value();
    const bool needs_digits = op == Op::Add || op == Op::Subtract || op == Op::FloorDivide;
    if (!needs_digits || std::abs(result) >= (op == Op::FloorDivide ? 0x1p64 : 0x1p-10 * larger)) {
      return add_long(result, std::nullopt);
    }
  }
  syntax::fail_at(
      text_, span, ErrorKind::Limit,
      "integer literals are exact only below 2^127, and this needs the digits of a larger one",
      "for rounded arithmetic write a float, as in 2.0^200");
}

}  // namespace cuexpr::compiler
