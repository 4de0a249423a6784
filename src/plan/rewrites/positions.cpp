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
  OutsideFlags(syntax::Expression& expression, std::span<const compiler::OutputType> outputs,
               TermId last)
      : expression_(expression), last_(last), flags_(expression.terms.size(), absent) {
    const std::vector<bool> needed = compiler::needed_terms(expression, outputs);
    for (TermId id = 0; id < needed.size(); ++id) {
      if (needed[id]) flags_[id] = flag(id);
    }
  }

  /// Absent if there is no look-up under the output.
  [[nodiscard]] TermId of(TermId output) const { return flags_[output]; }

  /// Whether a flag is true anywhere along the axes.
  TermId anywhere(TermId flag, syntax::Along along) {
    const TermId found =
        reductions_.add_call(syntax::find_reduction("any").value(), flag, along, span_);
    return syntax::add_coalesce(expression_, found, or_false(absent), span_);
  }

  TermId either(TermId a, TermId b) {
    if (a == absent || b == absent) return a == absent ? b : a;
    return a == b ? a : apply(Op::Or, a, b);
  }
  TermId or_false(TermId flag) {
    return flag != absent ? flag : expression_.add_literal(false, span_);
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
    if (term.is(Op::LookUp) && id <= last_ &&
        !expression_.names[expression_.terms[a].operands[0]].mask_of)
      return either(any, apply(Op::IsOutside, a, b));
    if (any == absent) return absent;

    if (term.kind == Term::Kind::Masked) return apply(Op::Where, b, or_false(flags_[b]), any);
    if (term.kind == Term::Kind::Reduction) return anywhere(shaped_like(any, a), term.along);
    if (term.is(Op::Roll)) {
      term.operands[0] = shaped_like(any, a);
      return expression_.add(term);
    }
    const bool is_or = term.is(Op::Or) || term.is(Op::BitOr);
    if (!is_or && !term.is(Op::And) && !term.is(Op::BitAnd)) return any;

    // Between bools, one operand that is sound can decide it.
    TermId undecided = any;
    for (const TermId operand : {a, b}) {
      const TermId is_open = is_or ? apply(Op::Not, operand) : operand;
      undecided = apply(Op::And, undecided, either(is_open, flags_[operand]));
    }
    return apply(Op::Where, apply(Op::IsBool, id), undecided, any);
  }

  TermId shaped_like(TermId flag, TermId model) {
    const Term& term = expression_.terms[model];
    if (term.kind == Term::Kind::Masked) model = term.operands[0];
    return apply(Op::Where, or_false(absent), apply(Op::IsMissing, model), flag);
  }
  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return expression_.add({Term::Kind::Operation, op, {a, b, c}, span_});
  }

  syntax::Expression& expression_;
  TermId last_;                // of the look-ups that count
  std::vector<TermId> flags_;  // for each term, or absent
  syntax::ReductionTerms reductions_{expression_};
  syntax::Span span_;
};

}  // namespace

void ask_if_outside(syntax::Expression& expression, std::span<const compiler::OutputType> outputs,
                    TermId last) {
  OutsideFlags flags{expression, outputs, last};
  TermId any = absent;
  for (const compiler::OutputType& output : outputs) {
    if (const TermId flag = flags.of(output.term); flag != absent)
      any = flags.either(any, flags.anywhere(flag, {}));
  }
  expression.assignments.clear();
  expression.result = flags.or_false(any);
}

void make_nan_outside_tables(syntax::Expression& expression) {
  if (!expression.has(Op::LookUp)) return;
  const TermId result = expression.result;
  const TermId flag =
      OutsideFlags{expression, std::array{compiler::OutputType{result, {}}}, result}.of(result);
  if (flag == absent) return;
  const syntax::Span span = expression.terms[result].span;
  const TermId nan = expression.add_literal(std::numeric_limits<double>::quiet_NaN(), span);
  expression.result = expression.add({Term::Kind::Operation, Op::Where, {flag, nan, result}, span});
}

}  // namespace cuexpr::plan
