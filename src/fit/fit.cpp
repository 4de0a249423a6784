// `fit`, which checks its arguments and drives the iteration.
#include <cuexpr/fit.hpp>

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/backend.hpp"
#include "backend/copying.hpp"
#include "backend/host/progress.hpp"
#include "fit/marquardt.hpp"
#include "fit/normal_equations.hpp"
#include "fit/problem.hpp"
#include "fit/row_sums.hpp"
#include "plan/shapes.hpp"

namespace cuexpr {
namespace fitting {
namespace {

void check_start(const StartValues& start, const Inputs& inputs) {
  if (start.empty()) {
    throw Error{ErrorKind::Argument, "no parameter to fit is given", "give each a start value"};
  }
  check_parameter_count(start.size());
  for (const auto& [name, value] : start) {
    const auto refuse = [quoted = syntax::quoted(name)](std::string_view fault) {
      throw Error{ErrorKind::Argument, fmt::format("the parameter {} {}", quoted, fault)};
    };
    if (std::ranges::count(start, name, &StartValues::value_type::first) > 1) {
      refuse("is given twice");
    }
    if (std::ranges::count(inputs, name, &Input::name) > 0) refuse("is also given as an input");
    if (!std::isfinite(value)) refuse(fmt::format("starts at {}, which is not finite", value));
  }
}

/// A view's distinct elements: each axis that only repeats them is cut to a length of 1.
ArrayView without_repeats(const ArrayView& array) {
  Shape shape = array.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (array.strides()[axis] == 0 && shape[axis] > 1) shape[axis] = 1;
  }
  return {array.data(), array.dtype(), shape, array.place(), array.strides()};
}

bool needs_upload(const ArrayView& array) {
  return array.place() == Place::Host && !array.shape().empty() && array.size() > 0;
}

/// The result points into `plan`.
backend::Workload workload_of(const RowSums& sums, const plan::Plan& plan) {
  backend::Workload work;
  for (const plan::Pass& pass : plan.passes) {
    work.runs.push_back({&pass.program(), pass.rows(), usual_iterations});
  }
  for (const plan::GivenArray& array : sums.arrays()) {
    const ArrayView distinct = without_repeats(*array.view);
    work.copied_bytes += static_cast<double>(distinct.size() * size_of(distinct.dtype()));
  }
  return work;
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

FitResult fit(const Formula& formula, const Inputs& inputs, const ArrayView& target,
              const StartValues& start, const FitOptions& fit_options, const CallOptions& options) {
  fitting::check_options(fit_options);
  fitting::check_start(start, inputs);
  const fitting::ComparedRows rows{inputs, target, fit_options.weights, options};
  fitting::RowSums sums{formula, rows.inputs, rows.comparison, start};
  plan::Plan one_pass;
  const std::unique_ptr<backend::Context> context = backend::open_for(
      sums.arrays(), options, [&] { return fitting::workload_of(sums, one_pass = sums.plan()); });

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
    copies = fitting::upload_once(sums.inputs(), *context, options);

  std::vector<double> values(start.size());
  std::ranges::transform(start, values.begin(), &StartValues::value_type::second);
  fitting::Marquardt solver{values, sums.problem(pass_options), fit_options};
  while (!solver.done()) {
    progress.report();
    solver.take(sums.at(solver.trial(), *context, pass_options));
    progress.add(1);
  }
  FitResult result = solver.result();
  if (result.missing_rows < target.size()) return result;
  throw Error{ErrorKind::Value, "there is nothing to fit, since every row has a missing value"};
}

}  // namespace cuexpr
