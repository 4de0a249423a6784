#include "fit/normal_equations.hpp"

#include <fmt/format.h>

#include "syntax/derive/derivative.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::fitting {

void check_parameter_count(std::size_t count) {
  if (count <= limits::parameters) return;
  throw Error{ErrorKind::Limit, fmt::format("there are {} parameters to fit, and the limit is {}",
                                            count, limits::parameters)};
}

std::vector<syntax::TermId> add_normal_equations(syntax::Expression& expression,
                                                 std::string_view text, syntax::TermId target,
                                                 std::optional<syntax::TermId> weight,
                                                 std::span<const syntax::TermId> parameters) {
  using detail::Op;
  using syntax::TermId;
  check_parameter_count(parameters.size());
  const TermId model = expression.result;
  const syntax::Span span = expression.terms[model].span;
  const auto apply = [&](Op op, TermId a, TermId b, TermId c = 0) {
    return expression.add({syntax::Term::Kind::Operation, op, {a, b, c}, span});
  };
  const TermId zero = expression.add_literal(0.0, span);
  const TermId residual = apply(Op::Subtract, target, model);

  std::vector<TermId> factors{residual};
  for (const TermId parameter : parameters) {
    const TermId derivative = syntax::differentiate(expression, model, parameter, text, span);
    // This choice costs nothing, and gives the derivative the residual's shape.
    factors.push_back(apply(Op::Where, zero, residual, derivative));
  }
  std::vector<TermId> weighted = factors;
  if (weight) {
    const TermId counts = apply(Op::NotEqual, *weight, zero);
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] = apply(Op::Where, counts, factors[i], zero);
      weighted[i] = apply(Op::Multiply, *weight, factors[i]);
    }
  }

  std::vector<TermId> products;
  products.reserve(sum_count(parameters.size()));
  for (std::size_t i = 0; i < factors.size(); ++i) {
    for (std::size_t j = i; j < factors.size(); ++j) {
      products.push_back(apply(Op::Multiply, weighted[i], factors[j]));
    }
  }
  return products;
}

}  // namespace cuexpr::fitting
