#include "fit/model.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "fit/solving.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/iteration_space.hpp"
#include "plan/planning.hpp"
#include "plan/rewrites/positions.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr::fitting {
namespace {

constexpr const char* target_name = "`target`";
constexpr const char* weights_name = "`weights`";

void check_names(std::span<const std::string> parameters, const Inputs& inputs) {
  if (parameters.empty()) {
    throw Error{ErrorKind::Argument, "no parameter to fit is given", "give each a start value"};
  }
  for (const std::string& name : parameters) {
    if (std::ranges::count(parameters, name) > 1) refuse_parameter(name, "is given twice");
    if (std::ranges::count(inputs, name, &Input::name) > 0)
      refuse_parameter(name, "is also given as an input");
  }
}

std::vector<syntax::TermId> find_parameters(const syntax::Expression& expression,
                                            std::span<const std::string> wanted) {
  const std::vector<syntax::TermId> terms = compiler::names_under(expression, expression.result);
  std::vector<std::string_view> names(terms.size());
  std::ranges::transform(terms, names.begin(), [&](syntax::TermId id) -> std::string_view {
    return expression.names[expression.terms[id].operands[0]].name;
  });
  std::vector<syntax::TermId> parameters;
  for (const std::string& name : wanted) {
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

/// Gives the tables inputs of their own. Many fits cut their inputs into pieces, so for them the
/// shifts become inputs too.
void lower_inputs(std::string_view text, const FormulaOptions& options,
                  syntax::Expression& expression, Inputs& inputs,
                  std::span<const std::string> parameters, bool is_for_many) {
  using Until = plan::LoweredCall::Until;
  const detail::FormulaState plain{text, options, expression};
  if (is_for_many) plan::refuse_distances_from(plain.source(), parameters);
  for (const std::string& name : parameters) inputs.emplace(inputs.begin(), name, 0.0);
  const plan::LoweredCall call{plain, inputs, std::array{std::string{}},
                               is_for_many ? Until::Unshifted : Until::Tables};
  expression = call.formula().expression();
  inputs = Inputs(call.inputs().begin() + std::ssize(parameters), call.inputs().end());
}

/// Side by side at `numbers`.
Outputs outputs_at(std::span<const std::string> names, double* numbers, Place place) {
  Outputs outputs;
  for (const std::string& name : names)
    outputs.emplace_back(name, ArrayView{numbers + outputs.size(), {}, place});
  return outputs;
}

}  // namespace

Model::Model(const Formula& formula, const Inputs& inputs, const plan::Comparison& comparison,
             std::span<const std::string> parameters, Objective objective, bool is_for_many)
    : comparison_(comparison),
      from_solver_(solver_inputs(parameters.size(), objective)),
      formula_((check_names(parameters, inputs),
                extend(formula, inputs, parameters, objective, is_for_many))) {
  const auto first_given = inputs_.begin() + std::ssize(from_solver_);
  check_shapes(is_for_many);

  // An unused array must not be uploaded, nor choose the device.
  const std::vector<std::uint32_t> needed =
      formula_.names_needed(std::array{compiler::OutputType{formula_.expression().result, {}}});
  const auto is_unused = [&](const Input& input) {
    const std::optional<std::uint32_t> name = formula_.find_name(input.name);
    return !name || std::ranges::count(needed, *name) == 0;
  };
  inputs_.erase(std::remove_if(first_given, inputs_.end(), is_unused), inputs_.end());
  inputs_.emplace_back(target_name, comparison.target);
  if (comparison.weights) inputs_.emplace_back(weights_name, *comparison.weights);
  std::ranges::for_each(arrays(), plan::check_alignment);
}

/// Its result is still the model, and its assignments are the outputs.
detail::FormulaState Model::extend(const Formula& model, Inputs given,
                                   std::span<const std::string> parameters, Objective objective,
                                   bool is_for_many) {
  FormulaOptions options = options_for_fitting(model.options());
  syntax::Expression expression = state_of(model).expression();
  if (is_for_many) {
    compiler::refuse_reductions({model.text(), expression, options},
                                std::array{compiler::OutputType{expression.result, {}}},
                                "a formula that is fitted along an axis cannot have a reduction",
                                "compute it beforehand, and pass it as an input");
  }
  lower_inputs(model.text(), options, expression, given, parameters, is_for_many);
  plan::make_nan_outside_tables(expression);
  ComparedTerms compared{.target = expression.add_name(target_name),
                         .weight = {},
                         .from_solver = find_parameters(expression, parameters),
                         .parameters = parameters.size(),
                         .may_miss = may_miss(model, given, comparison_)};
  if (comparison_.weights) compared.weight = expression.add_name(weights_name);
  for (const std::string& name : parameters) inputs_.emplace_back(name, 0.0);
  while (inputs_.size() < from_solver_.size()) {
    const Input& input = inputs_.emplace_back(fmt::format("`solver {}`", inputs_.size()), 0.0);
    compared.from_solver.push_back(expression.add_name(input.name));
  }
  inputs_.insert(inputs_.end(), given.begin(), given.end());
  const FitTerms terms = add_fit_terms(expression, model.text(), compared, objective);

  syntax::ReductionTerms reductions{expression};
  expression.assignments.clear();
  const auto assign = [&](syntax::TermId term) {
    expression.assignments.push_back({std::to_string(expression.assignments.size()), term});
    return expression.assignments.back().name;
  };
  const auto reduce = [&](std::string_view function, syntax::TermId term,
                          syntax::Along along = {}) {
    return assign(reductions.add_call(syntax::find_reduction(function).value(), term, along, {}));
  };
  const auto add_sums = [&](const std::vector<syntax::TermId>& summed,
                            std::vector<std::string>& names) {
    for (const syntax::TermId term : summed) {
      names.push_back(reduce("sum", term));
      if (!is_for_many) continue;
      outputs_.terms.push_back(assign(term));
      outputs_.line_sums.push_back(reduce("sum", term, {1}));
    }
  };
  add_sums(terms.sums, outputs_.sums);
  compared.is_quick = true;
  add_sums(add_fit_terms(expression, model.text(), compared, objective).sums, outputs_.quick_sums);
  add_sums(terms.totals, outputs_.totals);
  outputs_.fault = {reduce("max", terms.fault), reduce("argmax", terms.fault)};
  return {model.text(), std::move(options), std::move(expression)};
}

void Model::check_shapes(bool is_for_many) const {
  const std::array model{compiler::OutputType{formula_.expression().result, {}}};
  const plan::BoundInputs bound{formula_, inputs_, model};
  const plan::TermShapes shapes = bound.shapes_for(model);
  const Shape& values = shapes[model[0].term];
  const Shape& target = comparison_.target.shape();
  // The target has every row, so that a model of the wrong shape is not fitted to copies of it.
  if (!plan::broadcasts_to(values, target)) {
    throw Error{ErrorKind::Shape,
                fmt::format("the target has the shape {}, but the formula has {}{}",
                            shape_text(target), shape_text(values), shapes.origins(model[0].term)),
                is_for_many ? "shapes match from their last axes, so an input along a first axis "
                              "needs axes of length 1 after it, as in t[:, None, None]"
                            : ""};
  }
  comparison_.check_rows(target);
}

std::vector<plan::GivenArray> Model::arrays() const {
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

plan::Plan Model::plan() const {
  std::vector<double> unwritten(outputs_.quick_sums.size());
  plan::Plan plan = plan::plan_call(formula_, inputs_,
                                    outputs_at(outputs_.quick_sums, unwritten.data(), Place::Host));
  plan.arrays.clear();
  return plan;
}

backend::Workload Model::workload(const plan::Plan& plan) const {
  backend::Workload work;
  for (const plan::Pass& pass : plan.passes)
    work.runs.push_back({&pass.program(), pass.rows(), usual_iterations});
  for (const plan::GivenArray& array : arrays()) {
    const ArrayView distinct = without_repeats(*array.view);
    work.copied_bytes += static_cast<double>(distinct.size() * size_of(distinct.dtype()));
  }
  return work;
}

std::vector<double> Model::sums_at(const backend::Solver& solver, const backend::Context& context,
                                   const CallOptions& options) {
  if (!needs_mending_ && !solver.has_basis()) {
    std::vector<double> sums = at(solver, outputs_.quick_sums, context, options);
    needs_mending_ = detail::fit::need_mending(sums.data(), static_cast<int>(sums.size()));
    if (!needs_mending_) return sums;
  }
  return at(solver, outputs_.sums, context, options);
}

std::vector<double> Model::at(const backend::Solver& solver, std::span<const std::string> outputs,
                              const backend::Context& context, const CallOptions& options) {
  for (std::size_t i = 0; i < from_solver_.size(); ++i)
    inputs_[i].value = Scalar{from_solver_[i].in(solver)};
  std::vector<double> numbers(outputs.size());
  // As outputs on the host, they would be downloaded from a GPU one by one.
  const std::size_t bytes = numbers.size() * sizeof(double);
  const std::shared_ptr<void> memory = context.allocate(bytes, options);
  const Outputs there = outputs_at(outputs, static_cast<double*>(memory.get()), context.place());
  context.run(plan::plan_call(formula_, inputs_, there), options);
  context.download(numbers.data(), memory.get(), bytes, options.stream);
  return numbers;
}

ArrayView without_repeats(const ArrayView& array) {
  Shape shape = array.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!plan::layout_of(array).moves_along(axis) && shape[axis] > 1) shape[axis] = 1;
  }
  return with_jumps(ArrayView{array.data(), array.dtype(), shape, array.place(), array.strides()},
                    jumps_of(array));
}

}  // namespace cuexpr::fitting
