#include "fit/row_sums.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/copying.hpp"
#include "fit/normal_equations.hpp"
#include "fit/problem.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/planning.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr::fitting {
namespace {

constexpr const char* target_name = "`target`";
constexpr const char* weights_name = "`weights`";

std::vector<syntax::TermId> find_parameters(const syntax::Expression& expression,
                                            const StartValues& start) {
  const std::vector<syntax::TermId> terms = compiler::names_under(expression, expression.result);
  std::vector<std::string_view> names(terms.size());
  std::ranges::transform(terms, names.begin(), [&](syntax::TermId id) -> std::string_view {
    return expression.names[expression.terms[id].operands[0]].name;
  });
  std::vector<syntax::TermId> parameters;
  for (const auto& [name, value] : start) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Error{ErrorKind::Name,
                  fmt::format("the parameter {} is not a name that the formula's result needs",
                              syntax::quoted(name)),
                  syntax::suggestion(name, names)};
    }
    parameters.push_back(terms[found - names.begin()]);
  }
  return parameters;
}

bool may_miss(const Formula& model, const Inputs& inputs, const plan::Comparison& comparison) {
  const auto has_mask = [](const Input& input) {
    const auto* array = std::get_if<ArrayView>(&input.value);
    return array != nullptr && array->has_validity();
  };
  return comparison.has_masks() || std::ranges::any_of(inputs, has_mask) ||
         std::ranges::count(model.constants_used(), syntax::missing_constant) > 0;
}

/// Its result is still the model, and its assignments are the sums.
detail::FormulaState summing_formula(const Formula& model, const StartValues& start,
                                     bool is_weighted, bool may_miss) {
  FormulaOptions options = model.options();
  // Unasked, float64 must not round integers before a difference such as t - t0 is taken.
  options.unbounded_integers = options.unbounded_integers || !options.dtype;
  options.dtype = options.dtype.value_or(DType::Float64);
  syntax::Expression expression =
      syntax::read_expression(model.text(), options.constants, options.functions);
  const std::vector<syntax::TermId> parameters = find_parameters(expression, start);
  const syntax::TermId target = expression.add_name(target_name);
  std::optional<syntax::TermId> weight;
  if (is_weighted) weight = expression.add_name(weights_name);

  const std::uint32_t sum = syntax::find_reduction("sum").value();
  syntax::ReductionTerms reductions{expression};
  expression.assignments.clear();
  for (const syntax::TermId term :
       add_normal_equations(expression, model.text(), target, weight, parameters, may_miss)) {
    expression.assignments.push_back(
        {std::to_string(expression.assignments.size()), reductions.add_call(sum, term, {}, {})});
  }
  return {model.text(), std::move(options), std::move(expression)};
}

/// An output for each assignment, side by side at `numbers`.
Outputs outputs_at(const detail::FormulaState& formula, double* numbers, Place place) {
  Outputs outputs;
  for (const syntax::Assignment& assignment : formula.expression().assignments) {
    outputs.emplace_back(assignment.name, ArrayView{numbers + outputs.size(), {}, place});
  }
  return outputs;
}

}  // namespace

RowSums::RowSums(const Formula& model, const Inputs& inputs, const plan::Comparison& comparison,
                 const StartValues& start)
    : may_miss_(may_miss(model, inputs, comparison)),
      formula_(summing_formula(model, start, comparison.weights.has_value(), may_miss_)),
      comparison_(comparison) {
  for (const auto& [name, value] : start) inputs_.emplace_back(name, value);
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
  check_shapes(comparison);

  // An unused array must not be uploaded, nor choose the device.
  const std::vector<std::uint32_t> needed =
      formula_.names_needed(std::array{compiler::OutputType{formula_.expression().result, {}}});
  std::erase_if(inputs_, [&](const Input& input) {
    const std::optional<std::uint32_t> name = formula_.find_name(input.name);
    return !name || std::ranges::count(needed, *name) == 0;
  });
  inputs_.emplace_back(target_name, comparison.target);
  if (comparison.weights) inputs_.emplace_back(weights_name, *comparison.weights);
  std::ranges::for_each(arrays(), plan::check_alignment);
}

void RowSums::check_shapes(const plan::Comparison& comparison) const {
  const std::array model{compiler::OutputType{formula_.expression().result, {}}};
  const plan::BoundInputs bound{formula_, inputs_, model};
  const plan::TermShapes shapes = bound.shapes_for(model);
  const Shape& values = shapes[model[0].term];
  const Shape& target = comparison.target.shape();
  // The target has every row, so that a model of the wrong shape is not fitted to copies of it.
  if (!plan::broadcasts_to(values, target)) {
    throw Error{ErrorKind::Shape,
                fmt::format("the target has the shape {}, but the formula has {}{}",
                            shape_text(target), shape_text(values), shapes.origins(model[0].term))};
  }
  comparison.check_rows(target);
}

std::vector<plan::GivenArray> RowSums::arrays() const {
  const std::vector<plan::GivenArray> compared = comparison_.arrays();
  std::vector<plan::GivenArray> arrays;
  for (const Input& input :
       std::span{inputs_}.first(inputs_.size() - (comparison_.weights ? 2 : 1))) {
    if (const auto* view = std::get_if<ArrayView>(&input.value))
      plan::add_with_mask(arrays, {input.name, view});
  }
  arrays.insert(arrays.end(), compared.begin(), compared.end());
  return arrays;
}

plan::Plan RowSums::plan() const {
  std::vector<double> unwritten(formula_.expression().assignments.size());
  plan::Plan plan =
      plan::plan_call(formula_, inputs_, outputs_at(formula_, unwritten.data(), Place::Host));
  plan.arrays.clear();
  return plan;
}

Problem RowSums::problem(const CallOptions& options) const {
  const bool is_weighted = comparison_.weights.has_value();
  const auto& target = std::get<ArrayView>(inputs_[inputs_.size() - (is_weighted ? 2 : 1)].value);
  std::optional<ArrayView> weights;
  if (is_weighted) weights = std::get<ArrayView>(inputs_.back().value);
  return survey_problem(target, weights, target.shape(), formula_.options().dtype.value(),
                        may_miss_, backend::side_options(options, options.device));
}

std::vector<double> RowSums::at(std::span<const double> values, const backend::Context& context,
                                const CallOptions& options) {
  for (std::size_t i = 0; i < values.size(); ++i) inputs_[i].value = Scalar{values[i]};
  std::vector<double> sums(formula_.expression().assignments.size());
  // As outputs on the host, they would be downloaded from a GPU one by one.
  const std::size_t bytes = sums.size() * sizeof(double);
  const std::shared_ptr<void> memory = context.allocate(bytes, options);
  const Outputs outputs = outputs_at(formula_, static_cast<double*>(memory.get()), context.place());
  context.run(plan::plan_call(formula_, inputs_, outputs), options);
  context.download(sums.data(), memory.get(), bytes, options.stream);
  return sums;
}

}  // namespace cuexpr::fitting
