// Here the loss is the sum of the squared residuals, not their mean. The damping follows Nielsen,
// "Damping parameter in Marquardt's method" (1999).
#include "fit/marquardt.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>

#include "fit/normal_equations.hpp"
#include "fit/small_solve.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::fitting {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();

/// How many roundings a model's value is taken to be off by: as a rule, and at worst.
constexpr double usual_roundings = 2;
constexpr double most_roundings = 64;

double squared(double x) { return x * x; }

bool all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

double diagonal_of(std::span<const double> triangle, std::size_t size, std::size_t i) {
  return triangle[i * (2 * size + 1 - i) / 2];
}

}  // namespace

void check_options(const FitOptions& options) {
  if (options.max_iterations < 1) {
    throw Error{ErrorKind::Argument,
                fmt::format("the option max_iterations is {}", options.max_iterations),
                "give 1 or more"};
  }
  if (const double tolerance = options.tolerance.value_or(0); !(tolerance >= 0 && tolerance < 1)) {
    throw Error{ErrorKind::Argument, fmt::format("the option tolerance is {}", tolerance),
                "give a relative change from 0 to below 1, such as 1e-8"};
  }
}

Marquardt::Marquardt(std::span<const double> start, const Problem& problem,
                     const FitOptions& options)
    : problem_(problem),
      tolerance_(options.tolerance.value_or(0)),
      max_iterations_(options.max_iterations),
      values_(start.begin(), start.end()),
      sums_(sum_count(start.size())),
      norms_(start.size()),
      scales_(start.size()),
      trial_(values_) {
  assert(start.size() <= limits::parameters);
  if (!std::isfinite(problem_.target_squares)) problem_.target_squares = 0;
}

void Marquardt::take(std::span<const double> sums) {
  assert(!done() && sums.size() >= sums_.size());
  if (iterations_ == 0 && sums.size() > sums_.size()) take_totals(sums.subspan(sums_.size()));
  sums = sums.first(sums_.size());
  const bool is_finite = all_finite(sums) && all_finite(trial_) && problem_.rows > 0;
  if (++iterations_ == 1) {
    accept(sums);
    first_loss_ = loss();
    // A target of zeros has no scale, and its fit would improve until the loss underflows.
    if (problem_.target_squares == 0) problem_.target_squares = squared(problem_.epsilon) * loss();
    if (!is_finite) phase_ = Phase::NotFinite;
    if (is_finite) plan_after_success();
  } else if (phase_ == Phase::LastStep) {
    if (is_finite && sums[0] <= loss() + loss_noise(usual_roundings)) accept(sums);
    phase_ = Phase::AtMinimum;
  } else if (is_finite && sums[0] < loss()) {
    const double gain = std::min((loss() - sums[0]) / promised_, 1.0);
    damping_ *= std::max(0.1, 1 - squared(2 * gain - 1) * (2 * gain - 1));
    growth_ = 2;
    accept(sums);
    plan_after_success();
  } else {
    plan_after_failure(sums[0]);
  }
  if (!done() && iterations_ == max_iterations_) {
    phase_ = phase_ == Phase::LastStep ? Phase::AtMinimum : Phase::Stopped;
  }
  if (done()) trial_ = values_;
}

void Marquardt::take_totals(std::span<const double> sums) {
  const RowTotals totals{sums[0], sums[1], sums[2], sums[3]};
  const auto finite = [](double total) { return std::isfinite(total) ? total : 0; };
  problem_ = {totals.rows, totals.weight, problem_.epsilon, finite(totals.target_squares),
              finite(totals.missing_rows)};
}

std::span<const double> Marquardt::gradient() const {
  return std::span{sums_}.subspan(1, values_.size());
}

std::span<const double> Marquardt::curvature() const {
  return std::span{sums_}.subspan(1 + values_.size());
}

/// Rounding can move an eigenvalue of the scaled curvature by about this much.
double Marquardt::least_damping() const {
  return 2 * static_cast<double>(values_.size()) * problem_.epsilon;
}

/// How far rounding can move the loss. A model's terms may be larger than the target, and cancel.
double Marquardt::loss_noise(double roundings) const {
  double terms = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    terms += diagonal_of(curvature(), values_.size(), i) * values_[i] * values_[i];
  }
  // Values so large that nothing is left of the model don't excuse a bad fit.
  const double error =
      std::min(roundings * problem_.epsilon * std::sqrt(problem_.target_squares + terms),
               std::sqrt(problem_.epsilon * std::max(problem_.target_squares, first_loss_)));
  return error * (error + 2 * std::sqrt(loss())) + 2 * roundings * problem_.epsilon * loss();
}

bool Marquardt::step_is_within(double share) const {
  return std::ranges::equal(values_, trial_, [share](double value, double tried) {
    return std::abs(tried - value) <= share * std::abs(value);
  });
}

void Marquardt::accept(std::span<const double> sums) {
  const std::size_t size = values_.size();
  for (std::size_t i = 0; i < size; ++i) {
    const double norm = std::sqrt(diagonal_of(sums.subspan(1 + size), size, i));
    norms_[i] = norm > 0 ? norm : 1;
    // Without a memory, a value whose effect fades would be thrown ever further.
    const bool had_effect = diagonal_of(curvature(), size, i) > 0;
    scales_[i] = had_effect ? std::max(norm, scales_[i]) : norms_[i];
  }
  values_ = trial_;
  std::ranges::copy(sums, sums_.begin());
}

void Marquardt::plan_after_success() {
  const double noise = loss_noise(usual_roundings);
  at_best_ = values_.empty() ? 0 : propose(norms_, least_damping());
  const bool is_tolerated =
      tolerance_ > 0 && (at_best_ <= tolerance_ * loss() || step_is_within(tolerance_));
  if (at_best_ <= noise || is_tolerated) {
    // The loss cannot tell a better point from this one, but the gradient still can.
    phase_ = trial_ == values_ ? Phase::AtMinimum : Phase::LastStep;
    return;
  }
  // A step whose gain is lost in the noise would fail, and be taken for too long a one.
  for (; damping_ > least_damping(); damping_ /= 10) {
    promised_ = propose(scales_, damping_);
    if (promised_ > noise) return;
  }
  damping_ = least_damping();
  promised_ = propose(scales_, damping_);
  if (promised_ > noise) return;
  scales_ = norms_;
  promised_ = propose(scales_, damping_);
}

void Marquardt::plan_after_failure(double trial_loss) {
  const double noise = loss_noise(usual_roundings);
  const bool is_flat = promised_ <= noise && trial_loss <= loss() + noise;
  damping_ *= growth_;
  growth_ *= 2;
  if (!is_flat && std::isfinite(damping_)) {
    promised_ = propose(scales_, damping_);
    if (!step_is_within(problem_.epsilon)) return;
  }
  // No step helps. That is a minimum only if the gradient promises next to nothing.
  const double nothing = std::max(loss_noise(most_roundings), std::sqrt(problem_.epsilon) * loss());
  phase_ = at_best_ <= nothing ? Phase::AtMinimum : Phase::Stopped;
}

/// Sets the trial, and returns the fall in the loss that it promises.
double Marquardt::propose(std::span<const double> scales, double damping) {
  std::vector<double>& step = trial_;
  std::ranges::transform(gradient(), scales, step.begin(), std::divides{});
  while (!solve_scaled(curvature(), scales, damping, step)) {
    damping *= 4;
    if (std::isfinite(damping)) continue;
    std::ranges::fill(step, infinite);
    break;
  }
  double promised = 0;
  for (std::size_t i = 0; i < step.size(); ++i) {
    promised += step[i] * (gradient()[i] / scales[i] + damping * step[i]);
    trial_[i] = values_[i] + step[i] / scales[i];
  }
  return promised;
}

/// The diagonal of the scaled curvature's inverse. It is infinite for a value whose entry depends
/// on a ridge as small as the rounding errors, since the data then don't determine it.
std::vector<double> Marquardt::unit_variances() const {
  const std::size_t size = values_.size();
  const auto with_ridge = [&](double ridge) {
    std::vector<double> inverse(size * size);
    for (std::size_t i = 0; i < size; ++i) inverse[i * size + i] = 1;
    std::vector<double> diagonal(size, infinite);
    if (size == 0 || !solve_scaled(curvature(), norms_, ridge, inverse)) return diagonal;
    for (std::size_t i = 0; i < size; ++i) diagonal[i] = inverse[i * size + i];
    return diagonal;
  };
  std::vector<double> variances = with_ridge(least_damping());
  const std::vector<double> stiffer = with_ridge(2 * least_damping());
  for (std::size_t i = 0; i < size; ++i) {
    if (stiffer[i] < 0.75 * variances[i]) variances[i] = infinite;
  }
  return all_finite(variances) ? with_ridge(0) : variances;
}

FitResult Marquardt::result() const {
  const std::size_t size = values_.size();
  FitResult result{values_,
                   {},
                   loss() / problem_.total_weight,
                   FitStatus::NotFinite,
                   iterations_,
                   static_cast<std::int64_t>(problem_.missing_rows)};
  if (phase_ == Phase::NotFinite) {
    result.standard_errors.assign(size, std::numeric_limits<double>::quiet_NaN());
    return result;
  }
  std::vector<double>& errors = result.standard_errors = unit_variances();
  const double spare_rows = problem_.rows - static_cast<double>(size);
  result.status =
      spare_rows >= 0 && all_finite(errors) ? FitStatus::Converged : FitStatus::Singular;
  if (phase_ != Phase::AtMinimum) result.status = FitStatus::NotConverged;
  for (std::size_t i = 0; i < size; ++i) {
    const bool is_known = spare_rows > 0 && std::isfinite(errors[i]);
    errors[i] = is_known ? std::sqrt(errors[i] * (loss() / spare_rows)) / norms_[i] : infinite;
  }
  return result;
}

}  // namespace cuexpr::fitting
