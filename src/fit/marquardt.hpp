// The Levenberg-Marquardt iteration, apart from the passes over the rows, which its caller makes.
#pragma once

#include <cuexpr/fit.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace cuexpr::fitting {

/// What the choice of a device expects a fit to take.
inline constexpr int usual_iterations = 10;

/// Throws for options that cannot be met.
void check_options(const FitOptions& options);

struct Problem {
  double rows = 0;  ///< Those whose weight is not zero.
  double total_weight = 0;
  double epsilon = 0;         ///< Of the rows' arithmetic: float32's or float64's.
  double target_squares = 0;  ///< The sum of w*y*y, which tells what rounding leaves of a loss.
  double missing_rows = 0;
};

/// Until `done()`, give `take` the sums of `add_normal_equations` at `trial()`.
class Marquardt {
 public:
  Marquardt(std::span<const double> start, const Problem& problem, const FitOptions& options);

  [[nodiscard]] std::span<const double> trial() const { return trial_; }
  void take(std::span<const double> sums);
  [[nodiscard]] bool done() const { return phase_ >= Phase::AtMinimum; }
  [[nodiscard]] FitResult result() const;

 private:
  enum class Phase : std::uint8_t { Searching, LastStep, AtMinimum, Stopped, NotFinite };

  [[nodiscard]] double loss() const { return sums_[0]; }
  [[nodiscard]] std::span<const double> gradient() const;
  [[nodiscard]] std::span<const double> curvature() const;
  [[nodiscard]] double least_damping() const;
  [[nodiscard]] double loss_noise(double roundings) const;
  [[nodiscard]] bool step_is_within(double share) const;

  void take_totals(std::span<const double> sums);
  void accept(std::span<const double> sums);
  void plan_after_success();
  void plan_after_failure(double trial_loss);
  double propose(std::span<const double> scales, double damping);
  [[nodiscard]] std::vector<double> unit_variances() const;

  Problem problem_;
  double tolerance_;
  int max_iterations_;

  std::vector<double> values_;  // the best so far
  std::vector<double> sums_;    // at those
  std::vector<double> norms_;   // of the Jacobian's columns there, or 1 for a column of zeros
  std::vector<double> scales_;  // the largest norms so far
  std::vector<double> trial_;

  double first_loss_ = 0;
  double promised_ = 0;  // the fall in the loss at the trial, if the model were linear
  double at_best_ = 0;   // the same for the undamped step
  double damping_ = 1e-3;
  double growth_ = 2;  // of the damping, at the next failure
  int iterations_ = 0;
  Phase phase_ = Phase::Searching;
};

}  // namespace cuexpr::fitting
