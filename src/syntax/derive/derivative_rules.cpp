// The chain rule for each operation. Most functions have their slope in their row of functions.hpp;
// the rules here are for those that choose among their operands, or need more than a formula.
#include <algorithm>
#include <cassert>
#include <numbers>
#include <optional>
#include <utility>
#include <variant>

#include "syntax/definitions.hpp"
#include "syntax/derive/tangents.hpp"

namespace cuexpr::syntax {
namespace {

using detail::Op;
using enum detail::Op;

/// A term, with operators that add further ones.
struct Real {
  TangentTerms* terms;
  TermId id;

  [[nodiscard]] Real beside(Real other) const { return {terms, other.id}; }
  [[nodiscard]] Real beside(double number) const { return {terms, terms->number(number)}; }
};

Real call(Op op, Real x) { return {x.terms, x.terms->apply(op, x.id)}; }
Real call(Op op, Real a, auto b) { return {a.terms, a.terms->apply(op, a.id, a.beside(b).id)}; }
Real call(Op op, double a, Real b) { return call(op, b.beside(a), b); }

Real operator-(Real x) { return call(Negate, x); }
Real operator+(Real a, auto b) { return call(Add, a, b); }
Real operator-(Real a, auto b) { return call(Subtract, a, b); }
Real operator*(Real a, auto b) { return call(Multiply, a, b); }
Real operator/(Real a, auto b) { return call(Divide, a, b); }
Real operator-(double a, Real b) { return call(Subtract, a, b); }

std::optional<double> literal_value(const Expression& expression, TermId id) {
  const Term& term = expression.terms[id];
  return term.kind == Term::Kind::Literal ? std::optional{expression.number_of(term)}
                                          : std::nullopt;
}

/// The place of the operand that a `where` gives in every row, if there is one.
std::optional<unsigned> settled_branch(const Expression& expression, const Term& choice) {
  if (choice.operands[1] == choice.operands[2]) return 1;
  const std::optional<double> condition = literal_value(expression, choice.operands[0]);
  if (!condition) return std::nullopt;
  return *condition != 0 ? 1 : 2;
}

/// The value of a term such as 2, -2 or 3/2.
std::optional<double> written_number(const Expression& expression, TermId id) {
  const Term& term = expression.terms[id];
  if (term.kind != Term::Kind::Operation) return literal_value(expression, id);
  const std::optional<double> first = literal_value(expression, term.operands[0]);
  if (first && term.op == Negate) return -*first;
  if (!first || term.op != Divide) return std::nullopt;
  const std::optional<double> second = literal_value(expression, term.operands[1]);
  return second && *second != 0 ? std::optional{*first / *second} : std::nullopt;
}

/// The derivative of a complete elliptic integral. The closed form cancels near 0, so the power
/// series (DLMF 19.5.1 and 19.5.2) takes over there.
Real elliptic_slope(Op op, Real k) {
  constexpr double series_radius = 0.25;
  std::array<double, 16> coefficients{};
  double binomial = 1;
  for (std::size_t index = 0; index < coefficients.size(); ++index) {
    const auto power = static_cast<double>(2 * index + 2);
    binomial *= (power - 1) / power;
    coefficients[index] =
        std::numbers::pi / 2 * power * binomial * binomial / (op == EllipticK ? 1 : 1 - power);
  }
  const Real squared = call(Square, k);
  Real series = k.beside(coefficients.back());
  for (std::size_t index = coefficients.size() - 1; index-- > 0;) {
    series = series * squared + coefficients[index];
  }
  series = series * k;

  Real second_kind = call(EllipticE, k);
  if (op == EllipticK) second_kind = second_kind / ((1 - k) * (k + 1));
  const Real closed = (second_kind - call(EllipticK, k)) / k;
  const Real is_small = call(Less, call(Abs, k), series_radius);
  return {k.terms, k.terms->apply(Where, is_small.id, series.id, closed.id)};
}

class ChainRule {
 public:
  ChainRule(TangentTerms& terms, TermId id, const std::array<Tangent, 3>& tangents)
      : terms_(terms), term_(terms.expression().terms[id]), y_{&terms, id}, d_(tangents) {}

  Tangent run() {
    Tangent tangent = slope();
    tangent.pole = own_pole();
    for (const Tangent& operand : d_) tangent.pole = or_pole(tangent.pole, operand);
    return tangent;
  }

 private:
  Tangent slope() {
    switch (term_.op) {
      case Positive:
      case NextAfter:
      case ToFloat64: return d_[0];
      case ToFloat32:
      case RealPart:
      case ImagPart:
      case Conjugate: return with_value(0, call(term_.op, d(0)));
      case Abs: return with_value(0, call(Dot, call(Direction, x()), d(0)));
      case Angle: return with_value(0, call(ImagPart, d(0) / x()));
      case Direction: {
        const Real turning = (d(0) - y_ * call(Dot, y_, d(0))) / call(Abs, x());
        return terms_.only_if(call(IsComplex, x()).id, with_value(0, turning));
      }
      case Dot: {
        const auto by = [&](int i) {
          return d_[i].is_zero() ? d_[i] : with_value(i, call(Dot, d(i), x(1 - i)));
        };
        const Tangent first = by(0);
        return terms_.sum(first, by(1));
      }
      case Negate: return terms_.negated(d_[0]);
      case Add: return terms_.sum(d_[0], d_[1]);
      case Subtract: return terms_.sum(d_[0], terms_.negated(d_[1]));
      case Multiply: return product();
      case Fma: return terms_.sum(product(), d_[2]);
      case Divide: return quotient();
      case Power: return power();
      case Exp: return terms_.mended(terms_.times(d_[0], y_.id), or_pole(y_.id, d_[0]));
      case Where:
        if (settled_branch(terms_.expression(), term_)) return terms_.sum(d_[1], d_[2]);
        return terms_.choice(term_.operands[0], d_[1], d_[2]);
      case Min:
      case Max:
      case Fmin:
      case Fmax: return terms_.choice(is_result(0), d_[0], d_[1]);
      case Clip: {
        const Tangent bound = terms_.choice(is_result(2), d_[2], d_[1]);
        return terms_.choice(is_result(0), d_[0], bound);
      }
      case Heaviside: return terms_.only_if(call(Equal, x(0), 0.0).id, d_[1]);
      case Hypot: return terms_.only_if(y_.id, by_partials([&](int i) { return x(i) / y_; }));
      case Smoothstep: return smoothstep();
      default: return by_partials([this](int operand) { return partial(operand); });
    }
  }

  Real d(int operand) { return {&terms_, d_[operand].value}; }

  /// An operand's tangent, with another value.
  Tangent with_value(int operand, Real value) {
    return {value.id, d_[operand].gate, d_[operand].varies};
  }

  TermId own_pole() {
    const int operand = term_.op == Divide ? 1 : 0;
    constexpr std::array has_pole{Divide,  Power,      Log,   Log2,   Log10, Log1p,     Rsqrt,
                                  Atanh,   Cot,        Csc,   Coth,   Csch,  Factorial, Erfinv,
                                  Erfcinv, NormCdfInv, Gamma, Lgamma, Y0,    Y1,        EllipticK};
    if (d_[operand].is_zero() || std::ranges::count(has_pole, term_.op) == 0) return absent;
    const bool is_at_zero = term_.op == Divide || term_.op == Power;
    const Real is_there =
        call(And, call(IsInf, y_), is_at_zero ? call(Not, x(operand)) : call(IsFinite, x(operand)));
    return d_[operand].varies == absent ? is_there.id
                                        : terms_.apply(And, is_there.id, d_[operand].varies);
  }

  /// Either may be absent, which here means false.
  TermId or_pole(TermId condition, const Tangent& operand) {
    if (operand.is_zero() || operand.pole == absent || operand.pole == condition) return condition;
    return condition == absent ? operand.pole : terms_.apply(Or, condition, operand.pole);
  }

  /// An operand as it is, for a function that converts it anyway.
  Real raw(int operand = 0) { return {&terms_, term_.operands[operand]}; }

  /// An operand as a float of the result's type.
  Real x(int operand = 0) {
    TermId& widened = widened_[operand];
    if (widened == absent) widened = terms_.widen(term_.operands[operand]);
    return {&terms_, widened};
  }

  TermId is_result(int operand) { return call(Equal, y_, x(operand)).id; }
  static Real inverse(Real value) { return call(Divide, 1.0, value); }

  Tangent by_partials(auto partial_by) {
    Tangent total;
    for (int operand = 0; operand < 3; ++operand) {
      if (d_[operand].is_zero()) continue;
      const Tangent part = terms_.times(d_[operand], partial_by(operand).id);
      // The slopes of these are finite wherever their values are.
      const bool is_tame = term_.op == Square || term_.op == Sin || term_.op == Cos;
      total = terms_.sum(total, is_tame ? part : terms_.mended(part, part.varies));
    }
    return total;
  }

  /// Where an operand is not a zero that stays one, or absent if it is nowhere.
  TermId is_alive(int operand) {
    if (written_number(terms_.expression(), term_.operands[operand]).value_or(0) != 0)
      return absent;
    if (d_[operand].is_zero()) return call(NotEqual, x(operand), 0.0).id;
    return d_[operand].varies == absent ? absent
                                        : terms_.apply(Or, x(operand).id, d_[operand].varies);
  }

  Tangent product() {
    const auto by = [&](int operand) {
      if (d_[operand].is_zero()) return Tangent{};
      return terms_.varying_if(is_alive(1 - operand), terms_.times(d_[operand], x(1 - operand).id));
    };
    const Tangent first = by(0);
    return terms_.sum(first, by(1));
  }

  Tangent quotient() {
    // A divisor that stays at 0 makes an infinity that stays one.
    if (d_[1].is_zero()) return terms_.varying_if(is_alive(1), terms_.over(d_[0], x(1).id));
    // Where the quotient is next to nothing, the divisor's slope may have overflowed to no effect.
    const Tangent by_divisor =
        terms_.mended(terms_.times(d_[1], y_.id), or_pole(call(Square, y_).id, d_[1]));
    const Tangent numerator =
        terms_.sum(d_[0], terms_.negated(terms_.varying_if(is_alive(0), by_divisor)));
    const Tangent whole = terms_.over(numerator, x(1).id);
    return terms_.varying_if(or_pole(call(IsFinite, x(1)).id, d_[1]),
                             terms_.mended(whole, whole.varies));
  }

  /// `slope` is by the base, to which the result's slope owes nothing if it is a vast one's
  /// inverse.
  Tangent by_base(Real slope, std::optional<double> exponent) {
    const Tangent part = terms_.times(d_[0], slope.id);
    if (exponent >= 1) return part;
    const Tangent steady = terms_.mended(part, part.varies);
    if (exponent > 0) return steady;
    return terms_.mended(
        steady, or_pole(call(Or, call(Square, y_), call(IsFinite, call(Square, x(0)))).id, d_[0]));
  }

  Tangent power() {
    if (const std::optional<double> n = written_number(terms_.expression(), term_.operands[1])) {
      if (*n == 0) return {};
      return *n == 1 ? d_[0] : by_base(lower_power(*n) * *n, n);
    }
    Tangent of_base;
    if (!d_[0].is_zero()) {
      // 0^0 is 1, like its neighbours x^0.
      const Real slope = call(Power, x(0), x(1) - 1) * x(1);
      of_base = terms_.only_if(call(Or, x(1), x(0)).id, by_base(slope, std::nullopt));
    }
    if (d_[1].is_zero()) return of_base;
    // 0^n is 0 for every positive n.
    const Real value = call(Power, x(0), x(1));
    const Tangent by_exponent = terms_.times(d_[1], (value * call(Log, x(0))).id);
    return terms_.sum(of_base,
                      terms_.only_if(value.id, terms_.mended(by_exponent, by_exponent.varies)));
  }

  /// x^(n-1), which needs no call of pow if x^n needs none.
  Real lower_power(double n) {
    if (n == 2) return x();
    if (n == 0.5) return inverse(y_);
    return n == -4 ? y_ / x() : call(Power, x(), n - 1);
  }

  Tangent smoothstep() {
    const Real width = x(1) - x(0);
    const Real along = (x(2) - x(0)) / width;
    const Real slope = along * (1 - along) * 6 / width;
    const Tangent inside = by_partials([&](int operand) {
      if (operand == 2) return slope;
      return slope * (operand == 0 ? along - 1 : -along);
    });
    const Real is_below = call(LessEqual, along, 0.0);
    return terms_.only_if(call(Not, call(Or, is_below, call(GreaterEqual, along, 1.0))).id, inside);
  }

  Real partial(int operand) {
    switch (term_.op) {
      case Gamma: return y_ * call(Polygamma, 0.0, raw());
      case Lgamma: return call(Polygamma, 0.0, raw());
      case Polygamma:
        return call(Polygamma, literal_value(terms_.expression(), raw(0).id).value() + 1, raw(1));
      case EllipticK:
      case EllipticE: return elliptic_slope(term_.op, x());
      default: break;
    }
    const Definition& slope = slope_of(term_.op);
    const TermId value = substitute(slope, slope.slopes[operand].value());
    // A slope that is only a number must still have the function's type.
    return {&terms_, std::exchange(has_read_operand_, false) ? value : terms_.widen(value)};
  }

  /// Adds a term of the function's slope, with the operands in the place of its parameters.
  TermId substitute(const Definition& slope, TermId id, bool is_converted = false) {
    const Term& term = slope.expression.terms[id];
    if (term.kind == Term::Kind::Literal) return terms_.number(slope.expression.number_of(term));
    if (term.kind == Term::Kind::Name) {
      has_read_operand_ = true;
      const int parameter = slope.parameter_of(term);
      if (parameter == Definition::own_value) return y_.id;
      return (is_converted ? raw(parameter) : x(parameter)).id;
    }
    const detail::Operation& called = detail::operation(term.op);
    const bool converts =
        called.typing == detail::Typing::Float && called.arity == 1 && term_.inputs().size() == 1;
    std::array<TermId, 3> operands{};
    for (int place = 0; place < called.arity; ++place) {
      operands[place] = substitute(slope, term.operands[place], converts);
    }
    return terms_.apply(term.op, operands[0], operands[1], operands[2]);
  }

  TangentTerms& terms_;
  Term term_;  // a copy, since adding terms moves them
  Real y_;     // the operation's value
  std::array<Tangent, 3> d_;
  std::array<TermId, 3> widened_{absent, absent, absent};
  bool has_read_operand_ = false;
};

}  // namespace

unsigned smooth_operands(const Expression& expression, const Term& term) {
  const detail::Operation& operation = detail::operation(term.op);
  if (!operation.slope.empty()) {
    const auto& slopes = slope_of(term.op).slopes;
    return (slopes[0] ? 0b001U : 0U) | (slopes[1] ? 0b010U : 0U) | (slopes[2] ? 0b100U : 0U);
  }
  switch (term.op) {
    case FloorDivide: return 0;
    case ToFloat32:
    case ToFloat64:
    case Roll:
    case NextAfter: return 0b001;
    case Heaviside:
    case Polygamma: return 0b010;
    case Where: {
      const std::optional<unsigned> branch = settled_branch(expression, term);
      return branch ? 1U << *branch : 0b110;
    }
    default: break;
  }
  using enum detail::Typing;
  const bool is_smooth =
      operation.typing == Arithmetic || operation.typing == KeepsBool || operation.typing == Float;
  return is_smooth ? (1U << static_cast<unsigned>(operation.arity)) - 1 : 0;
}

Tangent chain_rule(TangentTerms& terms, TermId id, const std::array<Tangent, 3>& operands) {
  assert(!detail::is_user_op(terms.expression().terms[id].op));
  return ChainRule{terms, id, operands}.run();
}

}  // namespace cuexpr::syntax
