#include "syntax/reductions.hpp"

#include <algorithm>

namespace cuexpr::syntax {

using detail::Op;

class ReductionBuilder {
 public:
  ReductionBuilder(ReductionTerms& terms, Along along, Span span, TermId ddof = 0)
      : terms_(terms), along_(along), span_(span), ddof_(ddof) {}

  TermId reduce(Reducer reducer, TermId x) {
    const TermId folded = add(Term::Kind::Reduction, reducer, {x});
    return add(Term::Kind::Outcome, reducer, {folded, folded});
  }

  TermId count(TermId x) { return reduce(Reducer::Count, apply(Op::Not, apply(Op::IsNan, x))); }

  /// A mean or a variance. `op` is Sqrt for a standard deviation.
  TermId average(Reducer reducer, TermId x, Op op = {}) {
    const bool skips_nan = reducer == Reducer::NanMean || reducer == Reducer::NanVariance;
    const TermId divisor = skips_nan ? count(x) : add(Term::Kind::Length, {}, {x});
    const TermId folded = add(Term::Kind::Reduction, reducer, {x});
    return terms_.share(
        {Term::Kind::Outcome, op, {folded, divisor, ddof_}, span_, reducer, along_});
  }

  TermId any(TermId x) { return apply(Op::ToBool, reduce(Reducer::Count, x)); }

  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return terms_.share({Term::Kind::Operation, op, {a, b, c}, span_});
  }

 private:
  TermId add(Term::Kind kind, Reducer reducer, std::array<TermId, 3> operands) {
    return terms_.share({kind, {}, operands, span_, reducer, along_});
  }

  ReductionTerms& terms_;
  Along along_;
  Span span_;
  TermId ddof_;
};

namespace {

using Builder = ReductionBuilder;

template <Reducer Which>
TermId plain(Builder& builder, TermId x) {
  return builder.reduce(Which, x);
}

template <Reducer Which, Op After = Op{}>
TermId average(Builder& builder, TermId x) {
  return builder.average(Which, x, After);
}

// clang-format off
constexpr ReductionFunction reduction_table[] = {
    {"sum", "the sum", plain<Reducer::Sum>},
    {"prod", "the product", plain<Reducer::Product>},
    {"mean", "the arithmetic mean", average<Reducer::Mean>},
    {"var", "the variance, dividing by the count less ddof", average<Reducer::Variance>, Takes::AxesAndDdof},
    {"std", "the square root of var", average<Reducer::Variance, Op::Sqrt>, Takes::AxesAndDdof},
    {"min", "the least element; NaN if any is NaN", plain<Reducer::Min>},
    {"max", "the greatest element; NaN if any is NaN", plain<Reducer::Max>},
    {"argmin", "the first index of the least element", plain<Reducer::ArgMin>, Takes::OneAxis},
    {"argmax", "the first index of the greatest element", plain<Reducer::ArgMax>, Takes::OneAxis},
    {"any", "whether any element is not zero", [](Builder& b, TermId x) { return b.any(x); }},
    {"all", "whether no element is zero", [](Builder& b, TermId x) { return b.apply(Op::Not, b.any(b.apply(Op::Not, x))); }},
    {"count", "how many elements are neither NaN nor missing", [](Builder& b, TermId x) { return b.count(x); }},
    {"nansum", "the sum, ignoring NaN", plain<Reducer::NanSum>},
    {"nanmean", "the mean, ignoring NaN", average<Reducer::NanMean>},
    {"nanvar", "the variance, ignoring NaN", average<Reducer::NanVariance>, Takes::AxesAndDdof},
    {"nanstd", "the square root of nanvar", average<Reducer::NanVariance, Op::Sqrt>, Takes::AxesAndDdof},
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

TermId ReductionTerms::add_call(std::uint32_t function, TermId x, Along along, Span span,
                                TermId ddof) {
  ++expression_.reductions;
  Builder builder{*this, along, span, ddof};
  return reduction_table[function].expand(builder, x);
}

TermId ReductionTerms::share(const Term& term) {
  const auto [place, is_new] =
      added_.try_emplace({term.kind, term.op, term.operands, term.reducer, term.along});
  if (is_new) place->second = expression_.add(term);
  return place->second;
}

}  // namespace cuexpr::syntax
