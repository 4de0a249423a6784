#include "compiler/types/unbounded.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "compiler/graph/expansions.hpp"
#include "compiler/types/promotion.hpp"

namespace cuexpr::compiler {
namespace {

/// Below this, an estimate is close enough for the low bits to correct a quotient.
constexpr double greatest_exact_dividend = 0x1p112;

/// A node, with operators that add further ones.
struct Ref {
  Graph* graph;
  NodeId id;

  [[nodiscard]] Ref beside(Ref other) const { return {graph, other.id}; }
  [[nodiscard]] Ref beside(double number) const {
    return {graph, graph->number(graph->type_of(id), number)};
  }
  [[nodiscard]] bool is(bool truth) const { return graph->number_of(id) == (truth ? 1 : 0); }
};

Ref call(Op op, Ref x) { return {x.graph, expand(*x.graph, op, {x.id, no_node, no_node})}; }
Ref call(Op op, Ref a, auto b) {
  return {a.graph, expand(*a.graph, op, {a.id, a.beside(b).id, no_node})};
}
Ref where(Ref condition, Ref a, auto b) {
  return {a.graph, a.graph->apply(Op::Where, condition.id, a.id, a.beside(b).id)};
}

Ref operator+(Ref a, auto b) { return call(Op::Add, a, b); }
Ref operator-(Ref a, auto b) { return call(Op::Subtract, a, b); }
Ref operator*(Ref a, auto b) { return call(Op::Multiply, a, b); }
Ref operator<(Ref a, auto b) { return call(Op::Less, a, b); }
Ref operator!(Ref x) { return call(Op::Not, x); }
Ref operator|(Ref a, Ref b) {
  if (a.is(true) || b.is(false)) return a;
  return a.is(false) || b.is(true) ? b : call(Op::Or, a, b);
}
Ref operator&(Ref a, Ref b) {
  if (a.is(false) || b.is(true)) return a;
  return a.is(true) || b.is(false) ? b : call(Op::And, a, b);
}

Ref truth(Graph& graph, bool value) { return {&graph, graph.constant(Type::Int32, value ? 1 : 0)}; }
Ref size(Ref x) { return call(Op::Abs, x); }
Ref to_real(Ref x) { return call(Op::ToFloat64, x); }
Ref read_as(Type type, Ref bits) { return type == Type::UInt64 ? call(Op::AsUInt64, bits) : bits; }

/// The low bits of a float that is a whole number.
Ref low_bits(Ref x) {
  const Ref rest = x - call(Op::Round, x * 0x1p-64) * 0x1p64;
  return call(Op::ToInt64, where(rest < 0x1p63, rest, -0x1p63));
}

Bounds bounds_of(Type type) {
  return Bounds::of(type == Type::UInt64 ? DType::UInt64 : DType::Int64);
}

long double magnitude(Bounds x) { return std::max(-x.low, x.high); }

/// Bounds stop far short of infinity, so that no product of them is NaN. A value whose bound is
/// this may have any size.
constexpr long double far = 0x1p200L;

Bounds spanning(std::initializer_list<long double> values) {
  return {std::clamp(std::min(values), -far, far), std::clamp(std::max(values), -far, far)};
}

Bounds bounds_of_power(Bounds base, Bounds exponent) {
  const long double most = std::pow(std::max(magnitude(base), 1.0L), std::max(exponent.high, 0.0L));
  const bool is_even = exponent.low == exponent.high && std::fmod(exponent.low, 2) == 0;
  return spanning({base.low >= 0 || is_even ? 0 : -most, most});
}

}  // namespace

Bounds Bounds::of(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  const long double count = std::ldexp(1.0L, 8 * static_cast<int>(size_of(dtype)));
  return is_signed_integer(dtype) ? Bounds{-count / 2, count / 2 - 1} : Bounds{0, count - 1};
}

bool is_arithmetic(Op op) {
  const detail::Typing typing = detail::operation(op).typing;
  return typing == detail::Typing::Arithmetic || typing == detail::Typing::KeepsBool ||
         typing == detail::Typing::Choice;
}

Bounds bounds_of(Op op, std::span<const Bounds> operands) {
  const Bounds a = operands.front();
  const Bounds b = operands.back();
  switch (op) {
    using enum detail::Op;
    case Add: return spanning({a.low + b.low, a.high + b.high});
    case Subtract: return spanning({a.low - b.high, a.high - b.low});
    case Negate: return {-a.high, -a.low};
    case Multiply:
      return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case Square: return bounds_of_power(a, {2, 2});
    case Power: return bounds_of_power(a, b);
    case Abs: return {0, magnitude(a)};
    case Sign: return {-1, 1};
    case FloorDivide:
      return b.low < 0 ? Bounds{-magnitude(a), magnitude(a)} : spanning({a.low, 0, a.high});
    case Mod: return spanning({b.low, 0, b.high});
    case Fmod:
      return {std::clamp(a.low, -magnitude(b), 0.0L), std::clamp(a.high, 0.0L, magnitude(b))};
    case Min:
    case Fmin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Max:
    case Fmax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Clip: return bounds_of(Min, std::array{bounds_of(Max, operands.first(2)), b});
    default: return spanning({a.low, a.high, b.low, b.high});
  }
}

Unbounded UnboundedArithmetic::from_integer(NodeId node, Bounds bounds) const {
  const Op to_bits = graph_.type_of(node) == Type::UInt64 ? Op::AsInt64 : Op::ToInt64;
  return {graph_.apply(to_bits, node), graph_.convert(node, Type::Float64), truth(graph_, false).id,
          bounds};
}

Unbounded UnboundedArithmetic::from_float(NodeId node) const {
  const Ref x{&graph_, node};
  const Ref is_whole = call(Op::GreaterEqual, size(x), 0x1p53) & (size(x) < 0x1p65);
  return {low_bits(x).id, node, (!is_whole).id, {-0x1p65L, 0x1p65L}};
}

Unbounded UnboundedArithmetic::apply(Op op, std::span<const Unbounded> operands) const {
  using enum detail::Op;
  const Unbounded& a = operands.front();
  const Unbounded& b = operands.back();
  if (op == Clip) return apply(Min, std::array{apply(Max, operands.first(2)), b});
  if (op == Power) return power(a, b);
  if (op == FloorDivide || op == Mod || op == Fmod) return divide(op, a, b);

  const Ref is_inexact = Ref{&graph_, a.is_inexact} | Ref{&graph_, b.is_inexact};
  // After a difference has cancelled, only the bits are close to the value. A further sum doesn't
  // magnify the estimate's error, so it can do without them.
  const bool only_adds = (op == Add || op == Subtract || op == Negate) && is_inexact.is(false);
  Operands bits{no_node, no_node, no_node};
  Operands reals = bits;
  for (std::size_t place = 0; place < operands.size(); ++place) {
    bits[place] = operands[place].bits;
    reals[place] = only_adds ? operands[place].estimate : rounded(operands[place]);
  }
  Unbounded result{no_node, expand(graph_, op, reals), is_inexact.id,
                   bounds_of(op, std::array{a.bounds, b.bounds})};
  if (op == Multiply && std::max(magnitude(a.bounds), magnitude(b.bounds)) >= far) {
    // One estimate may have overflowed, and zero times that is still zero.
    const Ref has_zero =
        call(Equal, {&graph_, reals[0]}, 0.0) | call(Equal, {&graph_, reals[1]}, 0.0);
    const Ref product{&graph_, result.estimate};
    result.estimate = where(has_zero & !is_inexact, product.beside(0.0), product).id;
  }
  if (op == Sign) {
    result.bits = graph_.convert(result.estimate, Type::Int64);
  } else if (op == Abs) {
    const Ref x{&graph_, a.bits};
    result.bits = where(Ref{&graph_, reals[0]} < 0.0, call(Negate, x), x).id;
  } else if (op == Min || op == Fmin || op == Max || op == Fmax) {
    const NodeId takes_first = compare(op == Min || op == Fmin ? Less : Greater, a, b);
    result.bits = graph_.apply(Where, takes_first, a.bits, b.bits);
  } else {
    result.bits = expand(graph_, op, bits);
  }
  return settled(result);
}

Unbounded UnboundedArithmetic::choose(NodeId condition, const Unbounded& a,
                                      const Unbounded& b) const {
  const auto chosen = [&](NodeId Unbounded::* part) {
    return graph_.apply(Op::Where, condition, a.*part, b.*part);
  };
  return settled({chosen(&Unbounded::bits), chosen(&Unbounded::estimate),
                  chosen(&Unbounded::is_inexact),
                  bounds_of(Op::Where, std::array{a.bounds, b.bounds})});
}

NodeId UnboundedArithmetic::compare(Op op, const Unbounded& a, const Unbounded& b) const {
  const Ref first{&graph_, a.bits};
  const Ref second{&graph_, b.bits};
  for (const Type type : {Type::Int64, Type::UInt64}) {
    if (Ref{&graph_, fits(a, type)}.is(true) && Ref{&graph_, fits(b, type)}.is(true)) {
      return call(op, read_as(type, first), read_as(type, second)).id;
    }
  }
  const Ref is_inexact = Ref{&graph_, a.is_inexact} | Ref{&graph_, b.is_inexact};
  const Ref x{&graph_, is_inexact.is(false) ? a.estimate : rounded(a)};
  const Ref y{&graph_, is_inexact.is(false) ? b.estimate : rounded(b)};
  Ref bits_decide = (size(x - y) < 0x1p62) & !is_inexact;
  // A remainder that cannot be told has the bits that NumPy's has, which is what a hash wants.
  if (zero_divides_ && !is_inexact.is(false)) bits_decide = bits_decide | call(Op::IsNan, x + y);
  return where(bits_decide, call(op, first - second, 0.0), call(op, x, y)).id;
}

NodeId UnboundedArithmetic::rounded(const Unbounded& x, Op cast) const {
  Ref value = call(cast, Ref{&graph_, x.estimate});
  const auto take_if_held = [&](Type type) {
    value = where({&graph_, fits(x, type)}, call(cast, read_as(type, {&graph_, x.bits})), value);
  };
  const bool is_unsigned = x.bounds.within(bounds_of(Type::UInt64)) && x.bounds.high >= 0x1p63L;
  if (is_unsigned || (x.may_be_unsigned && x.bounds.high >= 0x1p63L)) take_if_held(Type::UInt64);
  if (!is_unsigned) take_if_held(Type::Int64);
  return value.id;
}

NodeId UnboundedArithmetic::saturated(const Unbounded& x, Type type) const {
  return graph_.apply(Op::Where, fits(x, type), read_as(type, {&graph_, x.bits}).id,
                      graph_.convert(rounded(x), type));
}

NodeId UnboundedArithmetic::wrapped(const Unbounded& x, Type type) const {
  const Ref bits{&graph_, x.bits};
  return read_as(type, where({&graph_, x.is_inexact}, bits.beside(0.0), bits)).id;
}

/// Where the bits are sure to be the value, they also give the best estimate.
Unbounded UnboundedArithmetic::settled(Unbounded x) const {
  for (const Type type : {Type::Int64, Type::UInt64}) {
    if (!Ref{&graph_, fits(x, type)}.is(true)) continue;
    x.estimate = to_real(read_as(type, {&graph_, x.bits})).id;
    break;
  }
  return x;
}

/// Whether the bits, read as `type`, are the value. If not, they are 2^64 or more away from it.
NodeId UnboundedArithmetic::fits(const Unbounded& x, Type type) const {
  const Ref is_exact = !Ref{&graph_, x.is_inexact};
  if (x.bounds.within(bounds_of(type))) return is_exact.id;
  const Ref whole = to_real(read_as(type, {&graph_, x.bits}));
  return (is_exact & (size(Ref{&graph_, x.estimate} - whole) < 0x1p63)).id;
}

Unbounded UnboundedArithmetic::divide(Op op, const Unbounded& a, const Unbounded& b) const {
  const Ref dividend{&graph_, rounded(a)};
  const Ref divisor{&graph_, rounded(b)};
  const Ref divisor_bits{&graph_, b.bits};
  const Ref is_zero = b.bounds.contains(0) ? call(Op::Equal, divisor, 0.0) : truth(graph_, false);
  const auto both_fit = [&](Type type) {
    return Ref{&graph_, fits(a, type)}.is(true) && Ref{&graph_, fits(b, type)}.is(true);
  };

  Ref bits{&graph_, a.bits};
  Ref is_exact = truth(graph_, true);
  if (both_fit(Type::Int64)) {
    bits = call(op, bits, divisor_bits);
  } else if (both_fit(Type::UInt64)) {
    bits = call(Op::AsInt64, call(op, call(Op::AsUInt64, bits), call(Op::AsUInt64, divisor_bits)));
  } else {
    int exponent = 0;
    const bool needs_only_bits = op != Op::FloorDivide && b.bounds.low == b.bounds.high &&
                                 std::frexp(b.bounds.low, &exponent) == 0.5;
    is_exact = (!Ref{&graph_, a.is_inexact}) & Ref{&graph_, fits(b, Type::Int64)};
    if (!needs_only_bits) is_exact = is_exact & (size(dividend) < greatest_exact_dividend);

    // The estimates give a quotient so close that what it leaves fits 64 bits.
    const Ref close = low_bits(call(Op::Round, call(Op::Divide, dividend, divisor)));
    const Ref guess = where(is_exact & !is_zero & truth(graph_, !needs_only_bits), close, 0.0);
    const Ref rest = bits - guess * divisor_bits;
    bits = op == Op::FloorDivide ? guess + call(op, rest, divisor_bits)
                                 : call(Op::Mod, rest, divisor_bits);
    if (op == Op::Fmod) {
      const Ref signs_differ = call(Op::NotEqual, dividend < 0.0, divisor < 0.0);
      bits = where(signs_differ & call(Op::ToBool, bits), bits - divisor_bits, bits);
    }
  }
  if (!zero_divides_) is_exact = is_exact & !is_zero;

  Ref estimate = call(Op::Floor, call(Op::Divide, dividend, divisor));
  if (op != Op::FloorDivide) {
    // The remainder of a float that has lost digits would be noise.
    const Ref has_digits = size(dividend) < call(Op::Max, size(divisor), 0x1p53);
    const Type type = both_fit(Type::Int64) || !both_fit(Type::UInt64) ? Type::Int64 : Type::UInt64;
    estimate = where(
        is_exact, to_real(read_as(type, bits)),
        where(has_digits, call(op, dividend, divisor), std::numeric_limits<double>::quiet_NaN()));
  }
  if (zero_divides_) estimate = where(is_zero, estimate.beside(0.0), estimate);
  return settled(
      {bits.id, estimate.id, (!is_exact).id, bounds_of(op, std::array{a.bounds, b.bounds})});
}

Unbounded UnboundedArithmetic::power(const Unbounded& base, const Unbounded& exponent) const {
  const auto raise = [&](NodeId x, NodeId n) {
    const std::optional<double> literal = graph_.number_of(n);
    const NodeId product = literal ? expand_literal_power(graph_, x, *literal) : no_node;
    return Ref{&graph_, product != no_node ? product : graph_.apply(Op::Power, x, n)};
  };
  const Ref count{&graph_, exponent.bits};
  const Ref is_negative = exponent.bounds.low < 0 ? count < 0.0 : truth(graph_, false);
  const Ref is_whole = (!Ref{&graph_, base.is_inexact}) & Ref{&graph_, fits(exponent, Type::Int64)};

  const Ref bits = raise(base.bits, (is_negative.is(false) ? count : size(count)).id);
  const Ref real = raise(rounded(base), rounded(exponent));
  // A division is correctly rounded, where pow may miss 10^-7 by a bit.
  const Ref is_reciprocal = is_negative & is_whole & call(Op::Greater, size(real), 0x1p-53);
  const Ref estimate =
      where(is_reciprocal, call(Op::Divide, real.beside(1.0), to_real(bits)), real);
  return settled({bits.id, estimate.id, (is_negative | !is_whole).id,
                  bounds_of_power(base.bounds, exponent.bounds)});
}

}  // namespace cuexpr::compiler
