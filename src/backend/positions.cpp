#include "backend/positions.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "backend/backend.hpp"
#include "plan/planning.hpp"

namespace cuexpr::backend {

void check_positions(const detail::FormulaState& formula, const Inputs& inputs,
                     const Outputs& outputs, CallOptions options) {
  options.progress = nullptr;
  std::vector<compiler::OutputType> terms;
  for (const Output& output : outputs) terms.push_back({formula.find_output(output.name), {}});
  const auto is_outside = [&](std::optional<syntax::TermId> only) {
    bool found = false;
    const Outputs answer{{"", {&found, {}, Place::Host}}};
    const auto checking = formula.checking_positions(terms, only);
    plan::Plan plan = plan::plan_call(*checking, inputs, answer);
    const std::unique_ptr<Context> context = open_for(plan, options);
    context->run(std::move(plan), options);
    return found;
  };
  if (!is_outside(std::nullopt)) return;

  const syntax::Expression& expression = formula.expression();
  for (const syntax::TermId id :
       compiler::needed_of_kind(syntax::Term::Kind::Operation, expression, terms)) {
    const syntax::Term& term = expression.terms[id];
    if (!term.is(detail::Op::LookUp) || !is_outside(id)) continue;
    const std::uint32_t table = expression.terms[term.operands[0]].operands[0];
    syntax::fail_at(formula.text(), term.span, ErrorKind::Value,
                    fmt::format("a position is outside the table {}",
                                syntax::quoted(expression.source_of(table).name)),
                    "bring it in range with clip or '%', or make the table floats, to get NaN");
  }
}

}  // namespace cuexpr::backend
