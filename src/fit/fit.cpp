// `fit`, which checks its arguments and drives the iteration.
#include <cuexpr/fit.hpp>

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/backend.hpp"
#include "backend/copying.hpp"
#include "backend/host/progress.hpp"
#include "fit/model.hpp"
#include "fit/problem.hpp"
#include "fit/solving.hpp"
#include "plan/shapes.hpp"

namespace cuexpr {
namespace fitting {
namespace {

backend::Solver solver_from(const StartValues& start, const FitOptions& options, DType arithmetic) {
  backend::Solver solver{{static_cast<int>(start.size())}, settings_of(options, arithmetic)};
  int index = 0;
  for (const auto& [name, value] : start) {
    check_finite_start(name, value);
    Start{name, value, options}.give_to(solver, index++);
  }
  return solver;
}

/// From the outputs that ModelOutputs calls `fault`.
std::optional<FitFault> fault_in(std::span<const double> found,
                                 std::span<const std::string> parameters) {
  if (found[0] == 0) return std::nullopt;
  const std::array whole{"the target", "the formula's value", "the loss"};
  const std::size_t index = whole.size() + parameters.size() - static_cast<std::size_t>(found[0]);
  return FitFault{index < whole.size()
                      ? whole.at(index)
                      : "the derivative by " + syntax::quoted(parameters[index - whole.size()]),
                  static_cast<std::int64_t>(found[1])};
}

bool needs_upload(const ArrayView& array) {
  return array.place() == Place::Host && !array.shape().empty() && array.size() > 0;
}

/// Points the inputs at copies on the GPU, which it returns. If there is no room for them all, it
/// leaves the inputs as they are, and every pass stages them.
std::vector<backend::OwnedArray> upload_once(Inputs& inputs, const backend::Context& context,
                                             const CallOptions& options) {
  std::vector<backend::OwnedArray> copies;
  const auto upload = [&](const ArrayView& array) {
    if (!needs_upload(array)) return array.values();
    const ArrayView source = without_repeats(array);
    const ArrayView& copy =
        copies.emplace_back(source.dtype(), source.shape(), context, options).view();
    backend::copy_array(source, copy, options);
    return plan::broadcast_view(copy, array.shape());
  };
  Inputs moved = inputs;
  try {
    for (Input& input : moved) {
      auto* array = std::get_if<ArrayView>(&input.value);
      if (array == nullptr) continue;
      const ArrayView* mask = array->mask();
      *array = mask != nullptr ? upload(*array).with_mask(upload(*mask)) : upload(*array);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfMemory) throw;
    return {};
  }
  inputs = std::move(moved);
  return copies;
}

}  // namespace
}  // namespace fitting

FormulaOptions options_for_fitting(FormulaOptions options) {
  // Unasked, float64 must not round integers before a difference such as t - t0 is taken.
  options.unbounded_integers = options.unbounded_integers || !options.dtype;
  options.dtype = options.dtype.value_or(DType::Float64);
  return options;
}

FitResult fit(const Formula& formula, const Inputs& inputs, const ArrayView& target,
              const StartValues& start, const FitOptions& fit_options, const CallOptions& options) {
  std::vector<std::string> names(start.size());
  std::ranges::transform(start, names.begin(), &StartValues::value_type::first);
  fitting::check_options(fit_options, names);
  fitting::ComparedRows rows{inputs, target, fit_options.weights, options, fit_options.sigma};
  rows.apply_sigma(options);
  fitting::Model model{formula, rows.inputs, rows.comparison, names,
                       fitting::objective_of(fit_options)};
  backend::Solver solver =
      fitting::solver_from(start, fit_options, model.formula().options().dtype.value());
  plan::Plan one_pass;
  const std::unique_ptr<backend::Context> context = backend::open_for(
      model.arrays(), options, [&] { return model.workload(one_pass = model.plan()); });
  rows.check_values(fit_options.loss, options);

  host::Progress progress{options, static_cast<double>(fit_options.max_iterations)};
  progress.report();
  CallOptions pass_options = options;
  pass_options.device = context->device();
  pass_options.progress = [&progress](double /*done*/) {
    progress.report();
    return true;
  };
  std::vector<backend::OwnedArray> copies;
  if (context->place() == Place::Device)
    copies = fitting::upload_once(model.inputs(), *context, options);

  const auto pass = [&](std::span<const std::string> outputs) {
    return model.at(solver, outputs, *context, pass_options);
  };
  const std::vector<double> totals = pass(model.outputs().totals);
  solver.take_totals({totals[0], totals[1], totals[2], totals[3]});
  for (; !solver.done(); progress.add(1)) {
    progress.report();
    solver.take(model.sums_at(solver, *context, pass_options).data());
  }
  FitResult result = fitting::result_of(solver, static_cast<int>(names.size()));
  if (result.status == FitStatus::NotFinite)
    result.fault = fitting::fault_in(pass(model.outputs().fault), names);
  if (result.missing_rows < target.size()) return result;
  throw Error{ErrorKind::Value, "there is nothing to fit, since every row has a missing value"};
}

}  // namespace cuexpr
