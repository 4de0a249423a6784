#include "fit/problem.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include "plan/shapes.hpp"
#include "support/recent_cache.hpp"

namespace cuexpr::fitting {
namespace {

bool holds_for(const char* test, const ArrayView& array, const CallOptions& options) {
  bool holds = false;
  kept_formula(test).evaluate({{"x", array}}, {&holds, {}, Place::Host}, beside(array, options));
  return holds;
}

Input array_or_one(const char* name, const std::optional<ArrayView>& array) {
  return array ? Input{name, *array} : Input{name, 1.0};
}

}  // namespace

Formula kept_formula(const std::string& text, std::optional<DType> dtype) {
  using Key = std::pair<std::string, std::optional<DType>>;
  static auto* const formulas = new support::RecentCache<Key, const Formula>{32};
  return *formulas->get(
      {text, dtype}, [&] { return std::make_shared<const Formula>(text, FormulaOptions{dtype}); });
}

ComparedRows::ComparedRows(const Inputs& given_inputs, const ArrayView& given_target,
                           const std::optional<ArrayView>& given_weights,
                           const CallOptions& options, const std::optional<ArrayView>& given_sigma)
    : bitmaps(options),
      inputs(bitmaps.of_inputs(given_inputs)),
      target(bitmaps.of_input(given_target)),
      weights(bitmaps.of_input(given_weights)),
      sigma(bitmaps.of_input(given_sigma)) {
  if ((weights && is_complex(weights->dtype())) || (sigma && is_complex(sigma->dtype())))
    throw Error{ErrorKind::Type, "weights and sigma must be real, not complex"};
  bitmaps.unpack(options.stream);
}

void ComparedRows::apply_sigma(const CallOptions& options) {
  if (!sigma) return;
  const std::optional<Shape> shape =
      plan::broadcast_shapes(sigma->shape(), weights ? weights->shape() : Shape{});
  if (!shape || (!plan::broadcasts_to(*shape, target.shape()) &&
                 !plan::broadcasts_to(target.shape(), *shape))) {
    throw Error{ErrorKind::Shape,
                fmt::format("sigma has the shape {}, but the target has {}",
                            shape_text(sigma->shape()), shape_text(target.shape()))};
  }
  if (!holds_for("all(coalesce(x > 0, 1))", *sigma, options))
    throw Error{ErrorKind::Value, "a sigma is zero, negative or NaN"};
  const CallOptions there =
      beside(weights && weights->place() == Place::Device ? *weights : *sigma, options);
  std::vector<plan::GivenArray> arrays{{{}, &*sigma, false, "array of sigmas"}};
  if (weights) arrays.push_back({{}, &*weights, false, "array of weights"});
  const auto context = backend::open_for(arrays, there, {});
  ArrayView divided = made.emplace_back(DType::Float64, *shape, *context, there).view();
  if (sigma->has_validity() || (weights && weights->has_validity()))
    divided = divided.with_mask(made.emplace_back(DType::Bool, *shape, *context, there).view());
  divide_weights(weights, sigma, divided, there);
  weights = divided;
}

CallOptions beside(const ArrayView& array, const CallOptions& options) {
  const bool on_gpu = array.place() == Place::Device ||
                      (array.mask() != nullptr && array.mask()->place() == Place::Device);
  return backend::side_options(options, on_gpu ? Device::Gpu : Device::Cpu);
}

void ComparedRows::check_values(FitLoss loss, const CallOptions& options) const {
  if (loss == FitLoss::Poisson && is_complex(target.dtype()))
    throw Error{ErrorKind::Type, "the Poisson loss needs counts, but the target is complex"};
  if (loss == FitLoss::Poisson && !weights)
    refuse_negative(target, "a count in the target", options);
  if (!weights) return;
  bool are_usable = false;
  bool any_counts = false;
  kept_formula("v = coalesce(w, 0); usable = all(0 <= v < inf); counts = any(v)")
      .evaluate(
          {{"w", *weights}},
          {{"usable", {&are_usable, {}, Place::Host}}, {"counts", {&any_counts, {}, Place::Host}}},
          beside(*weights, options));
  if (!are_usable) throw Error{ErrorKind::Value, "a weight is negative, infinite or NaN"};
  if (!any_counts)
    throw Error{ErrorKind::Value, weights->has_validity() ? "every weight is zero or missing"
                                                          : "every weight is zero"};
}

void refuse_negative(const ArrayView& array, const char* one, const CallOptions& options) {
  if (holds_for("any(coalesce(x < 0, 0))", array, options))
    throw Error{ErrorKind::Value, fmt::format("{} is negative", one)};
}

void divide_weights(const std::optional<ArrayView>& weights, const std::optional<ArrayView>& sigma,
                    const ArrayView& output, const CallOptions& options) {
  kept_formula("w == 0 ? 0 : sigma > 0 ? w/square(sigma) : nan", DType::Float64)
      .evaluate({array_or_one("w", weights), array_or_one("sigma", sigma)}, output, options);
}

detail::fit::Totals<double> totals_of(const plan::Comparison& comparison, const Shape& rows,
                                      FitLoss loss, const CallOptions& options) {
  detail::fit::Totals<double> totals;
  const auto scalar = [](double& value) { return ArrayView{&value, {}, Place::Host}; };
  const Formula sums =
      kept_formula(fmt::format("v = 0 ? real(y) : w; rows = sum(v != 0); weight = sum(v);"
                               "squares = sum(v != 0 ? v*{} : 0)",
                               loss == FitLoss::Poisson ? "y" : "real(conj(y)*y)"),
                   DType::Float64);
  sums.evaluate(
      {{"y", plan::broadcast_view(comparison.target, rows)}, array_or_one("w", comparison.weights)},
      {{"rows", scalar(totals.rows)},
       {"weight", scalar(totals.weight)},
       {"squares", scalar(totals.target_squares)}},
      options);
  if (is_complex(comparison.target.dtype())) totals.rows *= 2;
  return totals;
}

}  // namespace cuexpr::fitting
