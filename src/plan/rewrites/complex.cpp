#include "plan/rewrites/complex.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "plan/rewrites/complex_functions.hpp"
#include "syntax/limits.hpp"
#include "syntax/symbols.hpp"

namespace cuexpr::plan {
namespace {

using detail::Op;
using syntax::absent;
using syntax::Reducer;
using syntax::Term;
using syntax::TermId;

/// The two parts of a complex value have one type and one shape.
struct Parts {
  TermId real = 0;
  TermId imag = absent;

  [[nodiscard]] bool is_complex() const { return imag != absent; }
};

// NOLINTBEGIN(misc-no-recursion): it goes as deep as the library's own definitions call each other.
class Splitter {
 public:
  Splitter(const compiler::Source& source, const std::vector<bool>& is_complex)
      : source_(source), whole_(source.expression), split_(whole_.without_terms()) {
    true_ = split_.add_literal(true, {});
    false_ = split_.add_literal(false, {});
    float_zero_ = split_.add_literal(0.0, {});
    split_.zero = false_;
    parts_.reserve(whole_.terms.size());
    for (const Term& term : whole_.terms) {
      span_ = term.span;
      const bool is_complex_name = term.kind == Term::Kind::Name && is_complex[term.operands[0]];
      parts_.push_back(is_complex_name ? split_name(term) : split(term));
      check_size();
    }
  }

  syntax::Expression finish(std::span<TermId> others) && {
    for (TermId& term : others) term = as_one(parts_[term]);
    split_.result = as_output(whole_.result);
    for (syntax::Assignment& assignment : split_.assignments)
      assignment.value = as_output(assignment.value);
    return std::move(split_);
  }

 private:
  Parts split_name(const Term& term) {
    syntax::FreeName imaginary = whole_.names[term.operands[0]];
    imaginary.name = fmt::format("`imaginary part of {}`", imaginary.name);
    imaginary.imaginary_of = term.operands[0];
    const TermId real = split_.add(term);
    const TermId imag = split_.add_name({});
    split_.names.back() = std::move(imaginary);
    return {real, imag};
  }

  Parts split(const Term& term) {
    std::array<Parts, 3> given{};
    const std::span<Parts> operands = std::span{given}.first(term.inputs().size());
    std::ranges::transform(term.inputs(), operands.begin(), [&](TermId id) { return parts_[id]; });
    if (term.kind == Term::Kind::Operation && !term.is_shift()) {
      // As for real numbers, these two literal powers have their own ways.
      const Term& exponent = whole_.terms[term.inputs().back()];
      if (term.op == Op::Power && operands[0].is_complex() &&
          exponent.kind == Term::Kind::Literal) {
        if (whole_.number_of(exponent) == 2) return apply(Op::Square, operands.first(1));
        if (whole_.number_of(exponent) == 0.5) return apply(Op::Sqrt, operands.first(1));
      }
      return apply(term.op, operands);
    }
    if (operands.empty()) return {split_.add(term)};
    const auto with_first = [&](TermId first) {
      Term copy = term;
      copy.operands[0] = first;
      if (operands.size() > 1) copy.operands[1] = operands[1].real;
      return split_.add(copy);
    };
    const Parts first = operands[0];
    if (term.kind == Term::Kind::Outcome && term.reducer == Reducer::Product &&
        parts_[rows_of(term)].is_complex())
      return product(term);
    if (!first.is_complex() || term.kind == Term::Kind::Length) return {with_first(first.real)};
    if (term.kind == Term::Kind::Reduction) return split_reduction(term);
    if (term.kind == Term::Kind::Outcome && syntax::is_variance(term.reducer)) {
      const Parts variances{with_first(first.real), with_first(first.imag)};
      split_.terms[variances.real].op = split_.terms[variances.imag].op = {};
      const TermId sum = add(Op::Add, variances.real, variances.imag);
      return {term.op == Op::Sqrt ? add(Op::Sqrt, sum) : sum};
    }
    return {with_first(first.real), with_first(first.imag)};
  }

  [[nodiscard]] TermId rows_of(const Term& outcome) const {
    return whole_.terms[outcome.operands[0]].operands[0];
  }

  /// The values of a reduction's operand, without their flags.
  [[nodiscard]] Parts unmasked(TermId rows) const {
    const Term& term = whole_.terms[rows];
    return parts_[term.kind == Term::Kind::Masked ? term.operands[0] : rows];
  }

  /// A reduction like `model` of `values`, which are missing where its own operand is.
  TermId reduce_like(Term model, TermId values) {
    if (const Term& rows = whole_.terms[model.operands[0]]; rows.kind == Term::Kind::Masked)
      values = split_.add({Term::Kind::Masked, {}, {values, parts_[rows.operands[1]].real}, span_});
    model.operands[0] = values;
    return split_.add(model);
  }

  Parts split_reduction(const Term& term) {
    Parts rows = unmasked(term.operands[0]);
    if (term.reducer == Reducer::Count) return {reduce_like(term, truth(rows))};
    if (syntax::is_extreme(term.reducer)) return {reduce_like(term, as_one(rows))};
    if (term.reducer == Reducer::NanSum || term.reducer == Reducer::NanMean ||
        term.reducer == Reducer::NanVariance) {
      const TermId is_nan = apply(Op::IsNan, std::array{rows}).real;
      const TermId nan = split_.add_literal(std::numeric_limits<double>::quiet_NaN(), span_);
      rows = {add(Op::Where, is_nan, nan, rows.real), add(Op::Where, is_nan, nan, rows.imag)};
    }
    return {reduce_like(term, rows.real), reduce_like(term, rows.imag)};
  }

  Parts product(Term outcome) {
    Term reduction = whole_.terms[outcome.operands[0]];
    const std::array factor{unmasked(reduction.operands[0])};
    const auto reduce = [&](ProductStep step, Reducer reducer) {
      reduction.reducer = outcome.reducer = reducer;
      const TermId folded = reduce_like(reduction, evaluate(meaning_of(step), factor).real);
      outcome.operands = {folded, folded};
      return Parts{split_.add(outcome)};
    };
    const std::array reduced{reduce(ProductStep::Modulus, Reducer::Product),
                             reduce(ProductStep::Turns, Reducer::Sum),
                             reduce(ProductStep::Rest, Reducer::Sum)};
    return evaluate(meaning_of(ProductStep::Finish), reduced);
  }

  Parts evaluate(const syntax::Definition& definition, std::span<const Parts> arguments) {
    return definition.evaluate(
        arguments, [this](Scalar value) { return Parts{split_.add_literal(value, span_)}; },
        [this](Op op, std::span<const Parts> operands) { return apply(op, operands); });
  }

  Parts apply(Op op, std::span<const Parts> operands) {
    const Parts a = operands.front();
    if (op == Op::IsComplex) return {a.is_complex() ? true_ : false_};
    if (op == Op::Where) return choose(truth(a), operands.subspan(1));
    if (std::ranges::none_of(operands, &Parts::is_complex)) {
      if (op != Op::Complex) return {add_with(op, operands)};
      const TermId model = common_model(operands);
      return {like(a.real, model), like(operands[1].real, model)};
    }
    switch (op) {
      case Op::RealPart: return {a.real};
      case Op::ImagPart: return {a.imag};
      case Op::IsMissing:
      case Op::IsBool: return {add(op, a.real)};
      case Op::Not: return {add(op, truth(a))};
      case Op::And:
      case Op::Or: return {add(op, truth(a), truth(operands[1]))};
      case Op::LookUp:
      case Op::Knot:
      case Op::RoundTo:
      case Op::IsOutside:
        if (!a.is_complex() || operands[1].is_complex()) break;
        if (op == Op::IsOutside) return {add(op, a.real, operands[1].real)};
        return {add(op, a.real, operands[1].real, operands.back().real),
                add(op, a.imag, operands[1].real, operands.back().real)};
      case Op::Segment: return {add(op, as_one(a), as_one(operands[1]), operands[2].real)};
      default: break;
    }
    const syntax::Definition* meaning = complex_meaning_of(op);
    if (meaning != nullptr) return evaluate(*meaning, as_complex(operands));
    if (op != Op::Angle && !detail::operation(op).meaning.empty())
      return evaluate(syntax::meaning_of(op), operands);
    return {add_with(op, operands)};
  }

  Parts choose(TermId condition, std::span<const Parts> branches) {
    if (std::ranges::none_of(branches, &Parts::is_complex))
      return {add(Op::Where, condition, branches[0].real, branches[1].real)};
    const std::vector<Parts> both = as_complex(branches);
    return {add(Op::Where, condition, both[0].real, both[1].real),
            add(Op::Where, condition, both[0].imag, both[1].imag)};
  }

  /// As in NumPy, a real operand takes the common type, with the imaginary part +0.
  std::vector<Parts> as_complex(std::span<const Parts> operands) {
    if (operands.size() == 1) return {operands[0]};
    const TermId model = common_model(operands);
    std::vector<Parts> converted;
    for (const Parts operand : operands) {
      converted.push_back({like(operand.real, model),
                           like(operand.is_complex() ? operand.imag : float_zero_, model)});
    }
    return converted;
  }

  /// A float term with the type and the shape that the operands have together.
  TermId common_model(std::span<const Parts> operands) {
    TermId model = operands.front().real;
    for (const Parts operand : operands.subspan(1)) model = like(model, operand.real);
    return like(float_zero_, model);
  }

  /// The compiler drops the branch that is never taken, which only lends its type and shape.
  TermId like(TermId value, TermId model) { return add(Op::Where, true_, value, model); }

  TermId truth(Parts value) {
    return value.is_complex() ? apply(Op::ToBool, std::array{value}).real : value.real;
  }

  TermId as_one(Parts value) {
    return value.is_complex() ? add(Op::Complex, value.real, value.imag) : value.real;
  }

  TermId as_output(TermId id) {
    Term term = whole_.terms[id];
    const TermId value = as_one(parts_[id]);
    if (term.kind != Term::Kind::Masked || !parts_[id].is_complex()) return value;
    term.operands = {value, parts_[term.operands[1]].real};
    return split_.add(term);
  }

  TermId add_with(Op op, std::span<const Parts> operands) {
    Term term{Term::Kind::Operation, op, {}, span_};
    std::ranges::transform(operands, term.operands.begin(), [this](Parts x) { return as_one(x); });
    return split_.add(term);
  }

  TermId add(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return split_.add({Term::Kind::Operation, op, {a, b, c}, span_});
  }

  void check_size() const {
    if (split_.terms.size() <= whole_.terms.size() + limits::operations) return;
    syntax::fail_at(
        source_.text, span_, ErrorKind::Limit,
        fmt::format("in real arithmetic, the formula exceeds the limit of {} operations",
                    fmt::group_digits(limits::operations)),
        "a function of a complex number takes tens or hundreds of them");
  }

  const compiler::Source& source_;
  const syntax::Expression& whole_;
  syntax::Expression split_;
  std::vector<Parts> parts_;  // for each term of the whole
  syntax::Span span_;         // of the term in hand
  TermId true_ = 0;
  TermId false_ = 0;
  TermId float_zero_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

syntax::Expression split_complex(const compiler::Source& source,
                                 const std::vector<bool>& is_complex, std::span<TermId> others) {
  return Splitter{source, is_complex}.finish(others);
}

std::array<TermId, 2> parts_of(const syntax::Expression& expression, TermId output) {
  const Term& own = expression.terms[output];
  const Term& value = own.kind == Term::Kind::Masked ? expression.terms[own.operands[0]] : own;
  if (value.is(Op::Complex)) return {value.operands[0], value.operands[1]};
  return {output, expression.zero.value()};
}

}  // namespace cuexpr::plan
