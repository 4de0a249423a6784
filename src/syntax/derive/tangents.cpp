#include "syntax/derive/tangents.hpp"

namespace cuexpr::syntax {

using detail::Op;

void TangentTerms::turn_to(TermId id) {
  const Term& term = expression_.terms[id];
  const bool is_float = term.kind == Term::Kind::Operation &&
                        detail::operation(term.op).typing == detail::Typing::Float;
  in_hand_ = id;
  float_model_ = is_float ? id : absent;
  span_ = term.span;
}

TermId TangentTerms::apply(Op op, TermId a, TermId b, TermId c) {
  return expression_.add({Term::Kind::Operation, op, {a, b, c}, span_});
}

TermId TangentTerms::number(double value) {
  if (value != 0 && value != 1) return expression_.add_literal(value, span_);
  TermId& shared = value == 0 ? zero_ : one_;
  if (shared == absent) shared = expression_.add_literal(value, span_);
  return shared;
}

// Both branches give a choice its type and shape, but the compiler drops the one never taken.
TermId TangentTerms::like(TermId value, TermId model) {
  return apply(Op::Where, number(1), value, model);
}

TermId TangentTerms::widen(TermId value) {
  if (float_model_ == absent) float_model_ = like(number(0), in_hand_);
  return like(value, float_model_);
}

TermId TangentTerms::settle(Tangent tangent) {
  if (tangent.is_zero()) return widen(number(0));
  if (tangent.gate == absent) return widen(tangent.value);
  return apply(Op::Where, tangent.gate, tangent.value, widen(number(0)));
}

TermId TangentTerms::finish(Tangent tangent) {
  const TermId value = settle(tangent);
  return apply(Op::Where, in_hand_, value, value);
}

Tangent TangentTerms::times(Tangent tangent, TermId factor) {
  if (tangent.is_zero()) return {};
  return {tangent.value == one_ ? factor : apply(Op::Multiply, tangent.value, factor), tangent.gate,
          tangent.varies};
}

Tangent TangentTerms::over(Tangent tangent, TermId divisor) {
  if (tangent.is_zero()) return {};
  if (care_ != Care::Full) return times(tangent, apply(Op::Divide, number(1), divisor));
  return {apply(Op::Divide, tangent.value, divisor), tangent.gate, tangent.varies};
}

Tangent TangentTerms::negated(Tangent tangent) {
  if (tangent.is_zero()) return {};
  // Otherwise signs would pile up in the higher derivatives of a sine.
  const Term& term = expression_.terms[tangent.value];
  const bool is_negation = term.kind == Term::Kind::Operation && term.op == Op::Negate;
  return {is_negation ? term.operands[0] : apply(Op::Negate, tangent.value), tangent.gate,
          tangent.varies};
}

Tangent TangentTerms::sum(Tangent a, Tangent b) {
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  const TermId varies = either(a.varies, b.varies);
  if (a.gate == b.gate) return {apply(Op::Add, a.value, b.value), a.gate, varies};
  const TermId first = a.gate == absent ? a.value : settle(a);
  const TermId second = b.gate == absent ? b.value : settle(b);
  return {apply(Op::Add, first, second), either(a.gate, b.gate), varies};
}

Tangent TangentTerms::only_if(TermId condition, Tangent tangent) {
  if (tangent.is_zero()) return {};
  return {tangent.value,
          tangent.gate == absent ? condition : apply(Op::And, condition, tangent.gate),
          tangent.varies};
}

Tangent TangentTerms::choice(TermId condition, Tangent a, Tangent b) {
  if (b.is_zero()) return only_if(condition, a);
  if (a.is_zero()) return only_if(apply(Op::Not, condition), b);
  const TermId value = apply(Op::Where, condition, widen(a.value), b.value);
  const auto or_always = [&](TermId varies) {
    return varies != absent ? varies : apply(Op::Or, condition, number(1));
  };
  const TermId varies = a.varies == b.varies
                            ? a.varies
                            : apply(Op::Where, condition, or_always(a.varies), or_always(b.varies));
  if (a.gate == b.gate) return {value, a.gate, varies};
  const TermId first = only_if(condition, a).gate;
  return {value, apply(Op::Or, first, only_if(apply(Op::Not, condition), b).gate), varies};
}

Tangent TangentTerms::varying_if(TermId condition, Tangent tangent) {
  if (tangent.is_zero() || condition == absent) return tangent;
  tangent.varies = tangent.varies == absent ? condition : apply(Op::And, condition, tangent.varies);
  return tangent;
}

Tangent TangentTerms::mended(Tangent tangent, TermId counts) {
  if (tangent.is_zero() || counts == absent || care_ == Care::NoMending) return tangent;
  const TermId is_kept = apply(Op::Or, apply(Op::IsFinite, tangent.value), counts);
  return {apply(Op::Where, is_kept, tangent.value, number(0)), tangent.gate, tangent.varies};
}

/// Of two conditions, where an absent one always holds.
TermId TangentTerms::either(TermId a, TermId b) {
  if (a == absent || b == absent) return absent;
  return a == b ? a : apply(Op::Or, a, b);
}

}  // namespace cuexpr::syntax
