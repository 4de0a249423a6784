#include "fit/normal_equations.hpp"

#include <fmt/format.h>

#include "syntax/derive/derivative.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::fitting {
namespace {

using detail::Op;
using syntax::TermId;

/// Adds terms at the place of the model's last operation.
class ModelTerms {
 public:
  explicit ModelTerms(syntax::Expression& expression)
      : expression_(expression), span_(expression.terms[expression.result].span) {}

  [[nodiscard]] syntax::Span span() const { return span_; }
  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) {
    return expression_.add({syntax::Term::Kind::Operation, op, {a, b, c}, span_});
  }
  TermId number(double value) { return expression_.add_literal(value, span_); }
  TermId zero_if_missing(TermId value) {
    return syntax::add_coalesce(expression_, value, number(0), span_);
  }
  /// `value` in the shape and type of `model`. The choice costs nothing.
  TermId like(TermId value, TermId model) { return apply(Op::Where, number(0), model, value); }
  /// The weight, or 1, which is missing where the residual is.
  TermId row_weight(TermId residual, std::optional<TermId> weight) {
    const TermId own = like(weight ? *weight : number(1), residual);
    return apply(Op::Where, residual, own, own);
  }

 private:
  syntax::Expression& expression_;
  syntax::Span span_;
};

}  // namespace

void check_parameter_count(std::size_t count) {
  if (count <= limits::parameters) return;
  throw Error{ErrorKind::Limit, fmt::format("there are {} parameters to fit, and the limit is {}",
                                            count, limits::parameters)};
}

TermId add_weight_of_present(syntax::Expression& expression, TermId target,
                             std::optional<TermId> weight) {
  ModelTerms terms{expression};
  return terms.zero_if_missing(
      terms.row_weight(terms.apply(Op::Subtract, target, expression.result), weight));
}

std::vector<TermId> add_normal_equations(syntax::Expression& expression, std::string_view text,
                                         TermId target, std::optional<TermId> weight,
                                         std::span<const TermId> parameters, bool may_miss) {
  check_parameter_count(parameters.size());
  ModelTerms terms{expression};
  const TermId model = expression.result;
  const TermId zero = terms.number(0);
  const TermId residual = terms.apply(Op::Subtract, target, model);

  std::vector<TermId> factors{residual};
  for (const TermId parameter : parameters) {
    factors.push_back(terms.like(
        syntax::differentiate(expression, model, parameter, text, terms.span()), residual));
  }
  std::vector<TermId> totals;
  if (may_miss) {
    const TermId own = terms.row_weight(residual, weight);
    weight = terms.zero_if_missing(own);
    for (TermId& factor : factors) factor = terms.zero_if_missing(factor);
    const auto count = [&](TermId holds) {
      return terms.apply(Op::Where, holds, terms.like(terms.number(1), *weight), zero);
    };
    const TermId y = terms.apply(Op::Where, *weight, terms.zero_if_missing(target), zero);
    totals = {count(*weight), *weight,
              terms.apply(Op::Multiply, terms.apply(Op::Multiply, *weight, y), y),
              count(terms.apply(Op::IsMissing, own))};
  }
  std::vector<TermId> weighted = factors;
  if (weight) {
    const TermId counts = terms.apply(Op::NotEqual, *weight, zero);
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] = terms.apply(Op::Where, counts, factors[i], zero);
      weighted[i] = terms.apply(Op::Multiply, *weight, factors[i]);
    }
  }

  std::vector<TermId> products;
  products.reserve(sum_count(parameters.size()) + totals.size());
  for (std::size_t i = 0; i < factors.size(); ++i) {
    for (std::size_t j = i; j < factors.size(); ++j) {
      products.push_back(terms.apply(Op::Multiply, weighted[i], factors[j]));
    }
  }
  products.insert(products.end(), totals.begin(), totals.end());
  return products;
}

}  // namespace cuexpr::fitting
