#include "plan/rewrites/positions.hpp"

#include <array>
#include <limits>
#include <vector>

#include "compiler/lowering.hpp"
#include "syntax/reductions.hpp"
#include "syntax/symbols.hpp"

namespace cuexpr::plan {
namespace {

using detail::Op;
using syntax::absent;
using syntax::Term;
using syntax::TermId;

class OutsideFlags {
 public:
  OutsideFlags(syntax::Expression& expression, std::optional<TermId> only)
      : expression_(expression), only_(only), flags_(expression.terms.size(), absent) {}

  TermId of(TermId value) {
    const std::vector<bool> needed =
        compiler::needed_terms(expression_, std::array{compiler::OutputType{value, {}}});
    for (TermId id = 0; id <= value; ++id) {
      if (needed[id]) flags_[id] = flag(id);
    }
    return flags_[value];
  }

 private:
  TermId flag(TermId id) {
    Term term = expression_.terms[id];
    span_ = term.span;
    if (term.is(Op::IsMissing) || term.is(Op::IsInside) || term.kind == Term::Kind::Length ||
        (term.kind == Term::Kind::Operation &&
         detail::operation(term.op).typing == detail::Typing::OfType))
      return absent;
    const auto [a, b, c] = term.operands;
    if (term.is(Op::Where)) {
      if (flags_[b] == flags_[c]) return either(flags_[a], flags_[b]);
      return either(flags_[a], apply(Op::Where, a, or_false(flags_[b]), or_false(flags_[c])));
    }
    TermId any = absent;
    for (const TermId operand : term.inputs()) any = either(any, flags_[operand]);
    if (term.is(Op::LookUp) && only_.value_or(id) == id &&
        !expression_.names[expression_.terms[a].operands[0]].mask_of)
      return either(any, apply(Op::IsOutside, a, b));
    if (any == absent) return absent;

    if (term.kind == Term::Kind::Masked) return apply(Op::Where, b, or_false(flags_[b]), any);
    if (term.kind == Term::Kind::Reduction) {
      const TermId found =
          reductions_.add_call(syntax::find_reduction("any").value(), any, {}, span_);
      return syntax::add_coalesce(expression_, found, or_false(absent), span_);
    }
    if (term.is(Op::Roll)) {
      term.operands[0] = apply(Op::Where, or_false(absent), apply(Op::IsMissing, a), any);
      return expression_.add(term);
    }
    if (term.is(Op::And) || term.is(Op::Or)) {
      // One operand that is sound can decide it.
      for (const TermId operand : {a, b}) {
        const TermId is_open = term.op == Op::Or ? apply(Op::Not, operand) : operand;
        any = apply(Op::And, any, either(is_open, flags_[operand]));
      }
    }
    return any;
  }

  TermId either(TermId a, TermId b) {
    if (a == absent || b == absent) return a == absent ? b : a;
    return a == b ? a : apply(Op::Or, a, b);
  }
  TermId or_false(TermId flag) {
    return flag != absent ? flag : expression_.add_literal(false, span_);
  }
  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return expression_.add({Term::Kind::Operation, op, {a, b, c}, span_});
  }

  syntax::Expression& expression_;
  std::optional<TermId> only_;
  std::vector<TermId> flags_;  // for each term, or absent
  syntax::ReductionTerms reductions_{expression_};
  syntax::Span span_;
};

}  // namespace

std::optional<TermId> add_outside_flag(syntax::Expression& expression, TermId value,
                                       std::optional<TermId> only) {
  if (!expression.has(Op::LookUp)) return std::nullopt;
  const TermId flag = OutsideFlags{expression, only}.of(value);
  return flag != absent ? std::optional{flag} : std::nullopt;
}

void make_nan_outside_tables(syntax::Expression& expression) {
  const TermId result = expression.result;
  const std::optional<TermId> flag = add_outside_flag(expression, result);
  if (!flag) return;
  const syntax::Span span = expression.terms[result].span;
  const TermId nan = expression.add_literal(std::numeric_limits<double>::quiet_NaN(), span);
  expression.result =
      expression.add({Term::Kind::Operation, Op::Where, {*flag, nan, result}, span});
}

}  // namespace cuexpr::plan
