#include "plan/rewrites/missing.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <utility>

#include "syntax/builtins.hpp"
#include "syntax/symbols.hpp"

namespace cuexpr::plan {
namespace {

using detail::Op;
using syntax::absent;
using syntax::Term;
using syntax::TermId;

/// Where a value is missing.
struct Flag {
  TermId term = absent;  ///< Absent if nowhere.
  /// The first 64 causes have a bit each. If this is not 0, the term is the union of those, so a
  /// long formula of a few inputs makes each union once.
  std::uint64_t causes = 0;

  explicit operator bool() const { return term != absent; }
  [[nodiscard]] bool is_within(Flag other) const {
    return term == other.term || (causes != 0 && (causes & ~other.causes) == 0);
  }
};

struct Flagged {
  TermId value = 0;
  Flag flag{};
};

class Flagger {
 public:
  Flagger(const syntax::Expression& plain, const MaskedNames& names)
      : plain_(plain), names_(names), flagged_(plain.without_terms()) {
    flagged_.are_masks_settled = true;
    false_ = flagged_.add_literal(false, {});
    true_ = flagged_.add_literal(true, {});
    terms_.reserve(plain.terms.size());
    for (const Term& term : plain.terms) {
      span_ = term.span;
      terms_.push_back(flag(term));
    }
  }

  syntax::Expression finish(std::span<TermId> others) && {
    for (TermId& term : others) term = terms_[term].value;
    flagged_.result = masked(terms_[plain_.result]);
    for (syntax::Assignment& assignment : flagged_.assignments)
      assignment.value = masked(terms_[assignment.value]);
    return std::move(flagged_);
  }

 private:
  Flagged flag(const Term& term) {
    if (term.kind == Term::Kind::Name) return {flagged_.add(term), flag_of_name(term.operands[0])};
    if (term.kind == Term::Kind::Literal) return {flagged_.add(term)};

    Term copy = term;
    for (std::size_t place = 0; place < term.inputs().size(); ++place)
      copy.operands[place] = terms_[term.operands[place]].value;
    if (term.kind == Term::Kind::Operation) return flag_operation(term, flagged_.add(copy));

    const Flagged first = terms_[term.operands[0]];
    if (first.flag && term.kind == Term::Kind::Length) return {count_present(first, term.along)};
    if (first.flag && term.kind == Term::Kind::Reduction) {
      copy.operands[0] = masked(first);
      return {flagged_.add(copy), cause(apply(Op::Not, count_present(first, term.along)))};
    }
    return {flagged_.add(copy), first.flag};
  }

  Flag flag_of_name(std::uint32_t name) {
    const std::string& own = plain_.names[name].name;
    if (names_.has_missing_constant && own == syntax::missing_constant) return cause(true_);
    if (!names_.has_mask[name]) return {};
    const TermId mask = flagged_.add_name(fmt::format("`mask of {}`", own));
    flagged_.names.back().builtin = false;  // for a block that has no mask
    flagged_.names.back().mask_of = name;
    flagged_.names.back().table = plain_.names[name].table;
    return cause(mask);
  }

  Flagged flag_operation(const Term& term, TermId value) {
    const Flagged a = terms_[term.operands[0]];
    switch (term.op) {
      case Op::IsMissing: return {a.flag ? shaped_like(a.flag.term, a.value) : value};
      case Op::IsNan: return {a.flag ? apply(Op::Or, value, a.flag.term) : value};
      case Op::Where: return {value, flag_of_choice(term)};
      case Op::Segment: return {value, terms_[term.operands[1]].flag};
      case Op::LookUp:
      case Op::Knot:
      case Op::IsOutside: return {value, flag_of_look_up(term, value)};
      default: break;
    }
    if (detail::operation(term.op).typing == detail::Typing::OfType) return {value};
    Flag any;
    for (const TermId operand : term.inputs()) any = either(any, terms_[operand].flag);
    const bool is_or = term.op == Op::Or || term.op == Op::BitOr;
    if (!any || (!is_or && term.op != Op::And && term.op != Op::BitAnd)) return {value, any};

    // One operand that is present and true decides an `or`, and one that is false an `and`.
    TermId undecided = any.term;
    for (const std::size_t place : {0U, 1U}) {
      const Flagged operand = terms_[term.operands[place]];
      if (!terms_[term.operands[1 - place]].flag) continue;
      TermId is_open = is_or ? apply(Op::Not, operand.value) : operand.value;
      if (operand.flag) is_open = apply(Op::Or, is_open, operand.flag.term);
      undecided = apply(Op::And, undecided, is_open);
    }
    return {value, cause(apply(Op::Where, apply(Op::IsBool, value), undecided, any.term))};
  }

  /// A table's flag is its mask, which is looked up in as it is.
  Flag flag_of_look_up(const Term& term, TermId value) {
    const Flag of_table = terms_[term.operands[0]].flag;
    const Flag of_position = terms_[term.operands[1]].flag;
    if (!of_table || term.op == Op::IsOutside) return of_position;
    Term in_mask = flagged_.terms[value];
    in_mask.operands[0] = of_table.term;
    return either(of_position, cause(flagged_.add(in_mask)));
  }

  Flag flag_of_choice(const Term& choice) {
    const Flagged condition = terms_[choice.operands[0]];
    std::array branches{terms_[choice.operands[1]].flag, terms_[choice.operands[2]].flag};
    const Term* test = &plain_.terms[choice.operands[0]];
    if (test->kind == Term::Kind::Literal) return branches[plain_.number_of(*test) != 0 ? 0 : 1];

    // A branch that is taken only where some value is present is not missing for that one's sake.
    const bool is_negated = test->is(Op::Not);
    if (is_negated) test = &plain_.terms[test->operands[0]];
    Flag& if_present = branches[is_negated ? 0 : 1];
    if ((test->is(Op::IsMissing) || test->is(Op::IsNan)) &&
        if_present.is_within(terms_[test->operands[0]].flag)) {
      if_present = {};
    }
    if (branches[0].term == branches[1].term) return either(condition.flag, branches[0]);
    return either(condition.flag, cause(apply(Op::Where, condition.value, term_of(branches[0]),
                                              term_of(branches[1]))));
  }

  /// How many of a reduction's elements are not missing.
  TermId count_present(Flagged rows, syntax::Along along) {
    const auto [place, is_new] = counts_.try_emplace({rows.value, along});
    if (!is_new) return place->second;
    const auto add = [&](Term::Kind kind, TermId a, TermId b) {
      return flagged_.add({kind, {}, {a, b}, span_, syntax::Reducer::Count, along});
    };
    const TermId folded =
        add(Term::Kind::Reduction, shaped_like(apply(Op::Not, rows.flag.term), rows.value), 0);
    return place->second = add(Term::Kind::Outcome, folded, folded);
  }

  Flag cause(TermId term) {
    const Flag flag{term, next_cause_};
    next_cause_ <<= 1U;
    return flag;
  }

  Flag either(Flag a, Flag b) {
    if (!a || a.is_within(b)) return b;
    if (!b || b.is_within(a)) return a;
    if (a.causes == 0 || b.causes == 0) return {apply(Op::Or, a.term, b.term)};
    const auto [place, is_new] = unions_.try_emplace(a.causes | b.causes);
    if (is_new) place->second = apply(Op::Or, a.term, b.term);
    return {place->second, place->first};
  }

  [[nodiscard]] TermId term_of(Flag flag) const { return flag ? flag.term : false_; }

  /// The compiler drops the branch that is never taken, which only lends its shape.
  TermId shaped_like(TermId bools, TermId model) {
    return apply(Op::Where, true_, bools, apply(Op::IsMissing, model));
  }

  TermId masked(Flagged term) {
    return flagged_.add({Term::Kind::Masked,
                         {},
                         {term.value, term_of(term.flag)},
                         flagged_.terms[term.value].span});
  }

  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return flagged_.add({Term::Kind::Operation, op, {a, b, c}, span_});
  }

  const syntax::Expression& plain_;
  const MaskedNames& names_;
  syntax::Expression flagged_;
  std::vector<Flagged> terms_;  // for each plain one
  std::map<std::uint64_t, TermId> unions_;
  std::map<std::pair<TermId, syntax::Along>, TermId> counts_;
  std::uint64_t next_cause_ = 1;
  syntax::Span span_;  // of the term in hand
  TermId false_ = 0;
  TermId true_ = 0;
};

}  // namespace

syntax::Expression add_missing_flags(const syntax::Expression& expression, const MaskedNames& names,
                                     std::span<TermId> others) {
  return Flagger{expression, names}.finish(others);
}

}  // namespace cuexpr::plan
