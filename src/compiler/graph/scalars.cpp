#include "compiler/graph/scalars.hpp"

#include <cuexpr/detail/ops/functions.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <variant>

#include "compiler/types/promotion.hpp"

namespace cuexpr::compiler {
namespace {

std::optional<WideInteger> power_exactly(WideInteger base, WideInteger exponent) {
  // Any other base overflows within 128 steps.
  if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  std::optional<WideInteger> power = 1;
  for (; power && exponent > 0; --exponent) power = compute_exactly(Op::Multiply, *power, base);
  return power;
}

template <class Integer>
bool fits_in(WideInteger value) {
  return value >= std::numeric_limits<Integer>::min() &&
         value <= std::numeric_limits<Integer>::max();
}

}  // namespace

DType dtype_of_scalar(const Scalar& scalar) {
  if (scalar.imag()) return DType::Complex128;
  return std::visit([](auto number) { return dtype_of<decltype(number)>; }, scalar.value());
}

Cell cell_of_scalar(const Scalar& scalar) {
  if (const auto* real = std::get_if<double>(&scalar.value())) return std::bit_cast<Cell>(*real);
  return std::visit([](auto number) { return static_cast<Cell>(number); }, scalar.value());
}

WideInteger integer_in(Cell cell, Type type) {
  if (type == Type::Int32) return detail::from_cell<detail::Int32>(cell);
  if (type == Type::Int64) return detail::from_cell<detail::Int64>(cell);
  return cell;
}

bool fits(WideInteger value, Type type) {
  if (type == Type::Int32) return fits_in<std::int32_t>(value);
  return type == Type::Int64 ? fits_in<std::int64_t>(value) : fits_in<std::uint64_t>(value);
}

bool can_overflow(Op op) {
  using enum detail::Op;
  return std::ranges::count(std::array{Add, Subtract, Multiply, Square, Negate, Abs, Power,
                                       FloorDivide, ShiftLeft},
                            op) > 0;
}

std::optional<WideInteger> compute_exactly(Op op, WideInteger a, WideInteger b) {
  using enum detail::Op;
  WideInteger result = 0;
  // The least WideInteger is left out, so that every value can be negated.
  const auto unless = [&result](bool overflows) -> std::optional<WideInteger> {
    if (overflows || result == WideInteger{1} << 127U) return std::nullopt;
    return result;
  };
  const bool rounds_up =
      (op == FloorDivide || op == Mod) && b != 0 && a % b != 0 && (a < 0) != (b < 0);
  switch (op) {
    case Add: return unless(__builtin_add_overflow(a, b, &result));
    case Subtract: return unless(__builtin_sub_overflow(a, b, &result));
    case Multiply: return unless(__builtin_mul_overflow(a, b, &result));
    case Square: return compute_exactly(Multiply, a, a);
    case Negate: return -a;
    case Abs: return a < 0 ? -a : a;
    case Sign: return int{a > 0} - int{a < 0};
    case Power: return power_exactly(a, b);
    case FloorDivide: return b == 0 ? 0 : a / b - (rounds_up ? 1 : 0);
    case Mod:
    case Fmod: return b == 0 ? 0 : a % b + (rounds_up ? b : 0);
    case Min:
    case Fmin: return std::min(a, b);
    case Max:
    case Fmax: return std::max(a, b);
    case Invert: return compute_exactly(Subtract, -1, a);
    case BitAnd: result = a & b; return unless(false);
    case BitOr: return a | b;
    case BitXor: result = a ^ b; return unless(false);
    case ShiftRight: return a >> (b < 0 || b > 127 ? 127 : b);
    case ShiftLeft: {
      if (a == 0 || b < 0) return 0;
      const std::optional<WideInteger> scale = power_exactly(2, b);
      return scale ? compute_exactly(Multiply, a, *scale) : std::nullopt;
    }
    default: return a;  // the rounding functions, and unary plus
  }
}

void enforce(const Check& check, const Graph& graph, std::array<Cell, 2> cells,
             std::string_view text) {
  const Type type = graph.type_of(check.nodes[0]);
  const WideInteger first = integer_in(cells[0], type);
  switch (check.kind) {
    case Check::Kind::Fits:
      if (fits(first, machine_type(check.dtype))) return;
      syntax::fail_at(text, check.span, ErrorKind::Value,
                      fmt::format("the integer {} doesn't fit {}", first, name_of(check.dtype)),
                      "cast the other operand, as in int64(x) or float64(x)");
    case Check::Kind::NoOverflow: {
      const WideInteger second = integer_in(cells[1], graph.type_of(check.nodes[1]));
      const std::optional<WideInteger> exact = compute_exactly(check.op, first, second);
      if (exact && fits(*exact, Type::Int64)) return;
      syntax::fail_at(text, check.span, ErrorKind::Value,
                      "arithmetic on integer scalars overflows int64",
                      "pass a scalar as a float, such as 2.0");
    }
    case Check::Kind::NaturalExponent:
      if (first >= 0) return;
      syntax::fail_at(text, check.span, ErrorKind::Value,
                      fmt::format("an integer is raised to the negative scalar power {}", first),
                      "pass the exponent as a float, such as -1.0");
    case Check::Kind::SameLength:
      if (cells[0] == cells[1]) return;
      syntax::fail_at(text, check.span, ErrorKind::Shape,
                      fmt::format("the two tables of 'interp' have the lengths {} and {}", first,
                                  integer_in(cells[1], type)));
    case Check::Kind::BesselOrder: {
      const auto order = std::bit_cast<double>(compute_on_host(Op::ToFloat64, type, {cells[0]}));
      if (std::isnan(order) || std::abs(order) <= detail::math::highest_bessel_order) return;
      syntax::fail_at(text, check.span, ErrorKind::Limit,
                      fmt::format("the order of jn and yn is limited to {} either way, but is {}",
                                  detail::math::highest_bessel_order, order));
    }
  }
}

std::vector<Cell> compute_uniforms(const Graph& graph, std::span<const Cell> inputs,
                                   std::span<const Check> checks, std::string_view text) {
  std::vector<Cell> cells;
  cells.reserve(graph.uniforms().size());
  const auto cell_of = [&](NodeId id) { return cells[graph.uniform_index(id)]; };
  for (const NodeId id : graph.uniforms()) {
    const Node& node = graph[id];
    if (node.kind == Node::Kind::Operation) {
      std::array<Cell, 3> operands{};
      std::ranges::transform(node.inputs(), operands.begin(), cell_of);
      cells.push_back(graph.compute(node, operands));
    } else {
      cells.push_back(node.kind == Node::Kind::Scalar ? inputs[node.payload] : node.payload);
    }
  }
  for (const Check& check : checks) {
    enforce(check, graph, {cell_of(check.nodes[0]), cell_of(check.nodes[1])}, text);
  }
  return cells;
}

}  // namespace cuexpr::compiler
