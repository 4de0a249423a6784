#include "backend/positions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "backend/backend.hpp"
#include "plan/planning.hpp"

namespace cuexpr::backend {

void check_positions(const detail::FormulaState& formula, const Inputs& inputs,
                     const Outputs& outputs, CallOptions options) {
  options.progress = nullptr;
  std::vector<compiler::OutputType> terms;
  for (const Output& output : outputs) terms.push_back({formula.find_output(output.name), {}});
  const auto is_outside = [&](syntax::TermId last) {
    bool found = false;
    const Outputs answer{{"", {&found, {}, Place::Host}}};
    const auto checking = formula.checking_positions(terms, last);
    plan::Plan plan = plan::plan_call(*checking, inputs, answer);
    const std::unique_ptr<Context> context =
        open_for(plan, options, "a look-up whose positions must be checked");
    context->run(std::move(plan), options);
    return found;
  };
  const syntax::Expression& expression = formula.expression();
  const auto terms_end = static_cast<syntax::TermId>(expression.terms.size());
  if (!is_outside(terms_end)) return;

  std::vector<syntax::TermId> look_ups =
      compiler::needed_of_kind(syntax::Term::Kind::Operation, expression, terms);
  std::erase_if(look_ups,
                [&](syntax::TermId id) { return !expression.terms[id].is(detail::Op::LookUp); });
  const syntax::Term& first = expression.terms[*std::partition_point(
      look_ups.begin(), look_ups.end() - 1, std::not_fn(is_outside))];
  const std::uint32_t table = expression.terms[first.operands[0]].operands[0];
  syntax::fail_at(formula.text(), first.span, ErrorKind::Value,
                  fmt::format("a position is outside the table {}",
                              syntax::quoted(expression.source_of(table).name)),
                  "bring it in range with clip or '%', or make the table floats, to get NaN");
}

}  // namespace cuexpr::backend
