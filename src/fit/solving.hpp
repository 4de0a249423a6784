// From a fit's options to its solver, and from that to its result.
#pragma once

#include <cuexpr/fit.hpp>

#include <span>
#include <string>

#include "backend/fitting.hpp"
#include "fit/terms.hpp"

namespace cuexpr::fitting {

/// What the choice of a device expects a fit to take.
inline constexpr int usual_iterations = 10;

/// `fault` ends the sentence "the parameter 'name' ...".
[[noreturn]] void refuse_parameter(const std::string& name, const std::string& fault);

/// Throws for options that cannot be met, and for bounds of other names than the parameters'.
void check_options(const FitOptions& options, std::span<const std::string> parameters);

inline Objective objective_of(const FitOptions& options) {
  return {options.loss, options.loss_scale};
}
detail::fit::Settings settings_of(const FitOptions& options, DType arithmetic);

using Value = decltype(Input::value);

/// A parameter's start value and its lower and upper bounds, which are infinite if none is given.
struct Start {
  /// Throws if those of them that are numbers are out of order, or if they are NaN.
  Start(const std::string& name, const Value& value, const FitOptions& options);

  /// Throws for an array.
  void give_to(backend::Solver& solver, int index) const;

  std::array<Value, 3> values;
};

/// Throws for a number that is not.
void check_finite_start(const std::string& name, const Value& value);

FitResult result_of(const backend::Solver& solver, int parameters);

}  // namespace cuexpr::fitting
