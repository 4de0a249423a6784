// Formula, whose members hand a call to the planner, and then to a back end.
#include <cuexpr/formula.hpp>

#include <algorithm>
#include <ranges>

#include "backend/backend.hpp"
#include "backend/bitmaps.hpp"
#include "backend/positions.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/binding/input_names.hpp"
#include "plan/explanation.hpp"
#include "plan/formula_state.hpp"
#include "plan/planning.hpp"
#include "plan/rewrites/complex.hpp"

namespace cuexpr {
namespace {

using compiler::OutputType;
using detail::FormulaState;

std::vector<OutputType> every_output(const FormulaState& state) {
  std::vector<OutputType> outputs{{state.expression().result, std::nullopt}};
  for (const syntax::Assignment& assignment : state.expression().assignments) {
    outputs.push_back({assignment.value, std::nullopt});
  }
  return outputs;
}

std::vector<std::string> free_names(const FormulaState& state, std::span<const OutputType> outputs,
                                    bool builtin) {
  std::vector<std::string> names;
  std::vector<bool> is_listed(state.expression().names.size());
  for (const std::uint32_t index : state.names_needed(outputs)) {
    const syntax::FreeName& name = state.expression().source_of(index);
    const bool is_constant = name.builtin && !state.expression().names[index].table;
    auto listed = is_listed[&name - state.expression().names.data()];
    if (listed || is_constant != builtin || (builtin && name.is_own())) continue;
    listed = true;
    names.push_back(name.name);
  }
  return names;
}

}  // namespace

Formula::Formula(std::string_view text, FormulaOptions options)
    : state_(std::make_shared<const FormulaState>(text, std::move(options))) {}

const std::string& Formula::text() const noexcept { return state_->text(); }

const FormulaOptions& Formula::options() const noexcept { return state_->options(); }

std::vector<std::string> Formula::variables() const {
  return free_names(*state_, every_output(*state_), false);
}

std::vector<std::string> Formula::variables(const std::vector<std::string>& outputs) const {
  return free_names(*state_, state_->find_outputs(outputs), false);
}

std::vector<std::string> Formula::constants_used() const {
  return free_names(*state_, every_output(*state_), true);
}

std::vector<std::string> Formula::inputs_among(const std::vector<std::string>& available,
                                               const std::vector<std::string>& outputs) const {
  const std::vector<std::string_view> given{available.begin(), available.end()};
  return plan::select_inputs(state_->source(), state_->find_outputs(outputs), given);
}

std::vector<std::string> Formula::assigned_names() const {
  const std::vector<syntax::Assignment>& assignments = state_->expression().assignments;
  std::vector<std::string> names(assignments.size());
  std::ranges::transform(assignments, names.begin(), &syntax::Assignment::name);
  return names;
}

std::optional<std::string> Formula::result_name() const {
  const syntax::Expression& expression = state_->expression();
  const auto latest_first = std::views::reverse(expression.assignments);
  const auto found = std::ranges::find(latest_first, expression.result, &syntax::Assignment::value);
  return found != latest_first.end() ? std::optional{found->name} : std::nullopt;
}

Dependencies Formula::dependencies(const std::vector<std::string>& outputs) const {
  return plan::find_dependencies(state_->expression(), state_->find_outputs(outputs));
}

ResultInfo Formula::result(const Inputs& inputs, std::string_view output) const {
  const plan::LoweredCall call{*state_, inputs, std::array{std::string{output}}};
  const FormulaState* state = &call.formula();
  const syntax::TermId term = state->find_output(output);
  const std::vector<OutputType> outputs{{term, std::nullopt}};
  const plan::BoundInputs bound{*state, call.inputs(), outputs};
  return {state->types({bound.types(), outputs})->results[0], bound.shape_of(term),
          state->expression().may_be_missing(term)};
}

std::vector<ResultInfo> Formula::results(const Inputs& inputs,
                                         const std::vector<std::string>& outputs) const {
  const plan::LoweredCall call{*state_, inputs, outputs};
  const FormulaState* state = &call.formula();
  state->check_output_count(outputs.size());
  const std::vector<OutputType> terms = state->find_outputs(outputs);
  const plan::BoundInputs bound{*state, call.inputs(), terms};
  const auto types = state->types({bound.types(), terms});
  const plan::TermShapes shapes = bound.shapes_for(terms);
  std::vector<ResultInfo> results(terms.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    const syntax::TermId term = terms[index].term;
    results[index] = {types->results[index], shapes[term],
                      state->expression().may_be_missing(term)};
  }
  return results;
}

CallInfo Formula::evaluate(const Inputs& inputs, const ArrayView& output,
                           const CallOptions& options) const {
  return evaluate(inputs, Outputs{{"", output}}, options);
}

CallInfo Formula::evaluate(const Inputs& inputs, const Outputs& outputs,
                           const CallOptions& options) const {
  if (backend::Bitmaps::are_among(inputs, outputs)) {
    backend::Bitmaps bitmaps{options};
    const Inputs masked_inputs = bitmaps.of_inputs(inputs);
    const Outputs masked_outputs = bitmaps.of_outputs(outputs);
    bitmaps.unpack(options.stream);
    const CallInfo info = evaluate(masked_inputs, masked_outputs, options);
    bitmaps.pack(options.stream);
    return info;
  }
  plan::Plan plan = plan::plan_call(*state_, inputs, outputs);
  if (plan.has_doubtful_positions) backend::check_positions(*state_, inputs, outputs, options);
  const std::unique_ptr<backend::Context> context = backend::open_for(plan, options);
  return context->run(std::move(plan), options);
}

WarmInfo Formula::warm_up(const Inputs& inputs, const ArrayView& output,
                          const CallOptions& options) const {
  return warm_up(inputs, Outputs{{"", output}}, options);
}

WarmInfo Formula::warm_up(const Inputs& inputs, const Outputs& outputs,
                          const CallOptions& options) const {
  backend::Bitmaps bitmaps{options};
  const Inputs masked_inputs = bitmaps.of_inputs(inputs);
  const Outputs masked_outputs = bitmaps.of_outputs(outputs);
  bitmaps.unpack(options.stream);
  const plan::Plan plan = plan::plan_call(*state_, masked_inputs, masked_outputs);
  return backend::open_for(plan, options)->warm_up(plan, options);
}

std::string Formula::explain(const Inputs& inputs, const std::vector<std::string>& outputs) const {
  const std::vector<std::string> names = outputs.empty() ? std::vector<std::string>{""} : outputs;
  const plan::LoweredCall call{*state_, inputs, names};
  const FormulaState& state = call.formula();
  state.check_output_count(names.size());
  std::vector<OutputType> parts;
  std::vector<std::string> labels;
  for (const std::string& name : names) {
    const syntax::TermId term = state.find_output(name);
    const auto [real, imag] =
        state.expression().zero ? plan::parts_of(state.expression(), term) : std::array{term, term};
    parts.push_back({real, std::nullopt});
    labels.push_back(name);
    if (real == term) continue;
    parts.push_back({imag, std::nullopt});
    labels.push_back((name.empty() ? "result" : name) + ".imag");
  }
  const plan::BoundInputs bound{state, call.inputs(), parts};
  return plan::explain(state, bound, parts, labels);
}

}  // namespace cuexpr
