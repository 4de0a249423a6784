#include "syntax/reductions.hpp"

#include <algorithm>
#include <limits>

namespace cuexpr::syntax {

using detail::Op;

class ReductionBuilder {
 public:
  ReductionBuilder(ReductionTerms& terms, Along along, Span span)
      : terms_(terms), along_(along), span_(span) {}

  TermId reduce(Reducer reducer, TermId x) {
    const TermId folded = add(Term::Kind::Reduction, reducer, {x});
    return add(Term::Kind::Outcome, reducer, {folded, folded});
  }

  TermId mean(TermId x) { return average(Reducer::Mean, x, add(Term::Kind::Length, {}, {x})); }

  TermId nanmean(TermId x) {
    const TermId count = reduce(Reducer::Count, apply(Op::Not, apply(Op::IsNan, x)));
    return average(Reducer::NanMean, x, count);
  }

  TermId variance(TermId x) {
    return mean(apply(Op::Square, apply(Op::Subtract, x, aligned().mean(x))));
  }

  /// The least position at which x has its extreme value. A NaN is the extreme if there is one.
  TermId position_of(Reducer extreme, TermId x) {
    const TermId matches = apply(Op::Equal, x, aligned().reduce(extreme, x));
    const TermId candidate = apply(Op::Where, apply(Op::Or, matches, apply(Op::IsNan, x)),
                                   add(Term::Kind::Position, {}, {x}),
                                   literal(std::numeric_limits<std::int64_t>::max()));
    return reduce(Reducer::UnconvertedMin, candidate);
  }

  TermId any(TermId x) { return apply(Op::ToBool, reduce(Reducer::Count, x)); }

  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return terms_.share({Term::Kind::Operation, op, {a, b, c}, span_});
  }

 private:
  /// A builder whose results broadcast against the operand.
  [[nodiscard]] ReductionBuilder aligned() const {
    return {terms_, {along_.axis, along_.axis.has_value()}, span_};
  }

  TermId average(Reducer reducer, TermId x, TermId count) {
    return add(Term::Kind::Outcome, reducer, {add(Term::Kind::Reduction, reducer, {x}), count});
  }

  TermId literal(Scalar value) { return terms_.expression_.add_literal(value, span_); }

  TermId add(Term::Kind kind, Reducer reducer, std::array<TermId, 3> operands) {
    return terms_.share({kind, {}, operands, span_, reducer, along_});
  }

  ReductionTerms& terms_;
  Along along_;
  Span span_;
};

namespace {

using Builder = ReductionBuilder;

template <Reducer Which>
TermId plain(Builder& builder, TermId x) {
  return builder.reduce(Which, x);
}

// clang-format off
constexpr ReductionFunction reduction_table[] = {
    {"sum", "the sum", plain<Reducer::Sum>},
    {"prod", "the product", plain<Reducer::Product>},
    {"mean", "the arithmetic mean", [](Builder& b, TermId x) { return b.mean(x); }},
    {"var", "the variance, dividing by the count", [](Builder& b, TermId x) { return b.variance(x); }},
    {"std", "the square root of var", [](Builder& b, TermId x) { return b.apply(Op::Sqrt, b.variance(x)); }},
    {"min", "the least element; NaN if any is NaN", plain<Reducer::Min>},
    {"max", "the greatest element; NaN if any is NaN", plain<Reducer::Max>},
    {"argmin", "the first index of the least element", [](Builder& b, TermId x) { return b.position_of(Reducer::UnconvertedMin, x); }},
    {"argmax", "the first index of the greatest element", [](Builder& b, TermId x) { return b.position_of(Reducer::UnconvertedMax, x); }},
    {"any", "whether any element is not zero", [](Builder& b, TermId x) { return b.any(x); }},
    {"all", "whether no element is zero", [](Builder& b, TermId x) { return b.apply(Op::Not, b.any(b.apply(Op::Not, x))); }},
    {"nansum", "the sum, ignoring NaN", plain<Reducer::NanSum>},
    {"nanmean", "the mean, ignoring NaN", [](Builder& b, TermId x) { return b.nanmean(x); }},
    {"nanmin", "the least element, ignoring NaN", plain<Reducer::NanMin>},
    {"nanmax", "the greatest element, ignoring NaN", plain<Reducer::NanMax>},
};
// clang-format on

}  // namespace

std::span<const ReductionFunction> reduction_functions() { return reduction_table; }

std::optional<std::uint32_t> find_reduction(std::string_view name) {
  const auto* found = std::ranges::find(reduction_table, name, &ReductionFunction::name);
  if (found == std::end(reduction_table)) return std::nullopt;
  return static_cast<std::uint32_t>(found - reduction_table);
}

std::optional<TermId> extreme_under(const Expression& expression, TermId position) {
  const std::vector<Term>& terms = expression.terms;
  if (terms[position].kind != Term::Kind::Reduction) return std::nullopt;
  // This takes apart what `position_of` builds.
  const Term& candidate = terms[terms[position].operands[0]];
  if (candidate.kind != Term::Kind::Operation || candidate.op != Op::Where ||
      terms[candidate.operands[1]].kind != Term::Kind::Position) {
    return std::nullopt;
  }
  const Term& matches = terms[terms[candidate.operands[0]].operands[0]];
  return terms[matches.operands[1]].operands[0];
}

TermId ReductionTerms::add_call(std::uint32_t function, TermId x, Along along, Span span) {
  ++expression_.reductions;
  Builder builder{*this, along, span};
  return reduction_table[function].expand(builder, x);
}

TermId ReductionTerms::share(const Term& term) {
  const auto [place, is_new] = added_.try_emplace(
      {term.kind, term.op, term.operands, term.reducer, term.along.axis, term.along.keepdims});
  if (is_new) place->second = expression_.add(term);
  return place->second;
}

}  // namespace cuexpr::syntax
