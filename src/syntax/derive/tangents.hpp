// What the rules of differentiation are written in: terms with operators, and their tangents.
#pragma once

#include <array>

#include "syntax/expression.hpp"
#include "syntax/symbols.hpp"

namespace cuexpr::syntax {

/// A term's derivative. Its type is a float no wider than the term's, and it may be weak or have
/// fewer axes.
struct Tangent {
  TermId value = absent;  ///< Absent if it is zero everywhere.
  /// Where this is false the derivative is zero, whatever `value` holds. So no factor further out,
  /// however infinite, turns the zero of a constant branch into NaN.
  TermId gate = absent;
  /// Where this is false the term doesn't vary, as `d*x` doesn't with `d` where `x` is 0. Unlike a
  /// gate it is used only to mend a slope that is not finite, so other slopes keep their own.
  TermId varies = absent;
  /// Where this is true, something within the term has varied onto a pole, as `1/x` has at 0.
  /// Unlike an overflow, such an infinity may well leave a slope: `1/(1/x)` has one.
  TermId pole = absent;

  [[nodiscard]] bool is_zero() const { return value == absent; }
};

enum class Care : std::uint8_t {
  Full,
  SharedDivisors,  ///< Derivatives by several names share each reciprocal, for one more rounding.
  NoMending,       ///< Also, a slope that only mending would make finite is left as it is.
};

/// Adds the terms of derivatives to an expression.
class TangentTerms {
 public:
  TangentTerms(Expression& expression, Care care) : expression_(expression), care_(care) {}

  [[nodiscard]] const Expression& expression() const { return expression_; }

  /// Makes `id` the term in hand, whose span, type and shape the functions below use.
  void turn_to(TermId id);

  TermId apply(detail::Op op, TermId a, TermId b = 0, TermId c = 0);
  /// A weak literal.
  TermId number(double value);
  /// `value` in the shape of the term in hand and in its type, or float64 for an integer.
  TermId widen(TermId value);
  /// The tangent as a plain value, widened.
  TermId settle(Tangent tangent);
  /// The same, and missing wherever the term in hand is, even if the slope is a constant.
  TermId finish(Tangent tangent);

  Tangent times(Tangent tangent, TermId factor);
  Tangent over(Tangent tangent, TermId divisor);
  Tangent negated(Tangent tangent);
  Tangent sum(Tangent a, Tangent b);
  Tangent only_if(TermId condition, Tangent tangent);
  Tangent choice(TermId condition, Tangent a, Tangent b);
  /// Notes that the term doesn't vary where `condition` is false.
  Tangent varying_if(TermId condition, Tangent tangent);
  /// Gives 0 in place of a slope that is not finite, where `counts` is false. That may be absent.
  Tangent mended(Tangent tangent, TermId counts);

 private:
  TermId like(TermId value, TermId model);
  TermId either(TermId a, TermId b);

  Expression& expression_;
  Care care_;
  TermId in_hand_ = 0;
  TermId float_model_ = absent;
  Span span_;
  TermId zero_ = absent;
  TermId one_ = absent;
};

/// Which operands an Operation's derivative needs the tangents of, as bits. The others can change
/// its value only in steps.
unsigned smooth_operands(const Expression& expression, const Term& term);

/// The tangent of the built-in Operation `id`, from those of its operands, which are not all zero.
Tangent chain_rule(TangentTerms& terms, TermId id, const std::array<Tangent, 3>& operands);

}  // namespace cuexpr::syntax
