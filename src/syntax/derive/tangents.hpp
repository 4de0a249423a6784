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

  [[nodiscard]] bool is_zero() const { return value == absent; }
};

/// Adds the terms of derivatives to an expression.
class TangentTerms {
 public:
  explicit TangentTerms(Expression& expression) : expression_(expression) {}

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

 private:
  TermId like(TermId value, TermId model);

  Expression& expression_;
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
