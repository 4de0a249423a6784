#include <cuexpr/detail/outline.hpp>
#include <cuexpr/detail/ops/functions.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>
#include <string_view>
#include <utility>

#include "syntax/expression.hpp"

namespace cuexpr::detail {
namespace {

constexpr std::pair<Op, std::string_view> operator_patterns[] = {
    {Op::Add, "{} + {}"},        {Op::Subtract, "{} - {}"},      {Op::Multiply, "{} * {}"},
    {Op::Divide, "{} / {}"},     {Op::FloorDivide, "{} // {}"},  {Op::Negate, "-{}"},
    {Op::Positive, "+{}"},       {Op::Less, "{} < {}"},          {Op::LessEqual, "{} <= {}"},
    {Op::Greater, "{} > {}"},    {Op::GreaterEqual, "{} >= {}"}, {Op::Equal, "{} == {}"},
    {Op::NotEqual, "{} != {}"},  {Op::BitAnd, "{} & {}"},        {Op::BitOr, "{} | {}"},
    {Op::ShiftLeft, "{} << {}"}, {Op::ShiftRight, "{} >> {}"},   {Op::Invert, "~{}"},
    {Op::And, "{} and {}"},      {Op::Or, "{} or {}"},           {Op::Not, "not {}"},
};

std::string pattern_of(Op op) {
  if (static_cast<int>(op) >= op_count) {
    throw Error{ErrorKind::Argument, "a formula that calls a FunctionSet cannot be taken apart"};
  }
  for (const auto& [candidate, pattern] : operator_patterns) {
    if (candidate == op) return std::string{pattern};
  }
  const Operation& called = operation(op);
  assert(!called.names.empty());
  const std::vector<std::string_view> holes(static_cast<std::size_t>(called.arity), "{}");
  return fmt::format("{}({})", called.names.substr(0, called.names.find(' ')),
                     fmt::join(holes, ", "));
}

const char* function_of(syntax::Reducer reducer) {
  using enum syntax::Reducer;
  switch (reducer) {
    case Sum: return "sum";
    case NanSum: return "nansum";
    case Mean: return "mean";
    case NanMean: return "nanmean";
    case Count: return "count";
    case Product: return "prod";
    case Min: return "min";
    case Max: return "max";
    case NanMin: return "nanmin";
    case NanMax: return "nanmax";
    case UnconvertedMin: return "argmin";
    case UnconvertedMax: break;
  }
  return "argmax";
}

OutlineTerm outline_of_outcome(const std::vector<syntax::Term>& terms,
                               const syntax::Term& outcome) {
  syntax::TermId operand = terms[outcome.operands[0]].operands[0];
  syntax::Reducer reducer = outcome.reducer;
  if (reducer == syntax::Reducer::UnconvertedMin) {
    // argmin and argmax are the least of `where(x == extreme or isnan(x), position, ...)`.
    const syntax::Term& either = terms[terms[operand].operands[0]];
    const syntax::Term& matches = terms[either.operands[0]];
    assert(either.op == Op::Or && matches.op == Op::Equal);
    operand = matches.operands[0];
    reducer = terms[matches.operands[1]].reducer;
  }
  return {.kind = OutlineTerm::Kind::Reduction,
          .text = function_of(reducer),
          .operands = {operand},
          .axis = outcome.along.axis,
          .keepdims = outcome.along.keepdims};
}

/// For the terms that only `diff` makes, a formula that makes them again. Empty for the others.
std::string pattern_in_derivative(const syntax::Expression& expression, const syntax::Term& term) {
  if (term.kind == syntax::Term::Kind::Alias) return "{}";
  if (term.kind == syntax::Term::Kind::WithoutAxes) return "diff(sum({0}), {0})";
  if (term.op != Op::Polygamma) return {};
  const Scalar& order = expression.literals[expression.terms[term.operands[0]].operands[0]];
  std::string pattern = "lgamma({1})";
  const int steps = std::min(static_cast<int>(std::get<double>(order.value())),
                             math::highest_polygamma_order + 1);
  for (int step = 0; step <= steps; ++step) pattern = fmt::format("diff({}, {{1}})", pattern);
  return pattern;
}

OutlineTerm outline_of_term(const syntax::Expression& expression, const syntax::Term& term) {
  if (term.kind == syntax::Term::Kind::Literal) {
    return {.kind = OutlineTerm::Kind::Literal, .value = expression.literals[term.operands[0]]};
  }
  if (term.kind == syntax::Term::Kind::Name) {
    const syntax::FreeName& name = expression.names[term.operands[0]];
    return {.kind = OutlineTerm::Kind::Input, .text = name.name, .value = name.builtin};
  }
  if (term.kind == syntax::Term::Kind::Outcome) return outline_of_outcome(expression.terms, term);
  const std::string pattern = pattern_in_derivative(expression, term);
  return {.kind = OutlineTerm::Kind::Operation,
          .text = pattern.empty() ? pattern_of(term.op) : pattern,
          .operands = {term.inputs().begin(), term.inputs().end()}};
}

}  // namespace

Outline outline_of(const Formula& formula) {
  const syntax::Expression expression = syntax::read_expression(
      formula.text(), formula.options().constants, formula.options().functions);
  Outline outline{std::vector<OutlineTerm>(expression.terms.size()), {{"", expression.result}}};
  for (const auto& [name, value] : expression.assignments) outline.outputs.emplace(name, value);

  // Going by the outline's own operands leaves out the inner parts of each reduction.
  std::vector<bool> needed(expression.terms.size());
  for (const auto& [name, term] : outline.outputs) needed[term] = true;
  for (std::size_t id = needed.size(); id-- > 0;) {
    if (!needed[id]) continue;
    outline.terms[id] = outline_of_term(expression, expression.terms[id]);
    for (const std::uint32_t operand : outline.terms[id].operands) needed[operand] = true;
  }
  return outline;
}

}  // namespace cuexpr::detail
