#include "syntax/expression.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "syntax/limits.hpp"
#include "syntax/parse/tree.hpp"

namespace cuexpr::syntax {

std::vector<int> Along::axes() const {
  std::vector<int> list;
  for (unsigned bit = 0; bit < limits::dimensions; ++bit) {
    if ((from_first >> bit & 1U) != 0) list.push_back(static_cast<int>(bit));
    if ((from_last >> bit & 1U) != 0) list.push_back(-1 - static_cast<int>(bit));
  }
  return list;
}

std::vector<std::string_view> Expression::dimensions_of(Along along) const {
  std::vector<std::string_view> named;
  for (std::size_t bit = 0; bit < dimensions.size(); ++bit) {
    if ((along.named >> bit & 1U) != 0) named.emplace_back(dimensions[bit]);
  }
  return named;
}

bool Expression::has(detail::Op op) const {
  return std::ranges::any_of(terms, [op](const Term& term) { return term.is(op); });
}

Expression Expression::without_terms() const {
  return {{},         literals,          names, assignments, result, reductions,
          dimensions, are_masks_settled, zero};
}

TermId add_coalesce(Expression& expression, TermId first, TermId second, Span span) {
  const TermId test = expression.add({Term::Kind::Operation, detail::Op::IsMissing, {first}, span});
  return expression.add({Term::Kind::Operation, detail::Op::Where, {test, second, first}, span});
}

Expression read_expression(std::string_view text, const Constants& constants,
                           FunctionSet functions) {
  if (text.size() > limits::text_bytes) {
    throw Error{ErrorKind::Limit, fmt::format("the formula's text exceeds the limit of {} MiB",
                                              limits::text_bytes >> 20U)};
  }
  Tree tree = parse(text);
  resolve(tree, constants, functions);
  return inline_functions(tree);
}

}  // namespace cuexpr::syntax
