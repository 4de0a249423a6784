// Fits a formula's parameters to data: once, or independently at each position of an array.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cuexpr {

/// The parameters to fit, each with its first guess: `{{"a", 1.0}, {"k", 0.5}}`.
using StartValues = std::vector<std::pair<std::string, double>>;

/// What a fit minimises. The three robust losses are SciPy's, of the weighted residual.
enum class FitLoss : std::uint8_t {
  Linear,  ///< The sum of squares.
  Huber,
  SoftL1,
  Cauchy,
  Poisson,  ///< The deviance of counts, whose minimum is their greatest likelihood.
};

struct FitOptions {
  /// A factor for each row's squared residual. It broadcasts to the target, and must be finite and
  /// not negative. A row of weight 0 is left out, even if it holds NaN.
  std::optional<ArrayView> weights{};
  /// Each iteration is one pass over the rows.
  int max_iterations = 1000;
  /// The relative change, in the loss or in the values, that counts as none. Without it, as little
  /// as the arithmetic can resolve.
  std::optional<double> tolerance{};
  /// Each row's standard deviation, which must be positive. It divides the weight by its square,
  /// and makes the standard errors absolute.
  std::optional<ArrayView> sigma{};
  /// Bounds by name, as in `.lower = {{"k", 0}}`. Equal bounds fix a parameter. They are numbers,
  /// or for `fit_along` also arrays.
  Inputs lower{};
  Inputs upper{};
  FitLoss loss = FitLoss::Linear;
  /// The weighted residual beyond which a robust loss takes a row for an outlier.
  double loss_scale = 1;
};

enum class FitStatus : std::uint8_t {
  Converged,
  Singular,      ///< The loss is level, but the data don't determine every parameter.
  NotConverged,  ///< The iterations ran out, or no step lowers the loss. The values are the best.
  NotFinite,     ///< The loss or a derivative is NaN or infinite at the start values.
};

/// What is NaN or infinite at the start values.
struct FitFault {
  std::string what;      ///< Such as "the derivative by 'k'".
  std::int64_t row = 0;  ///< The first such element of the target, in C order and from 0.
};

struct FitResult {
  std::vector<double> values;
  /// Scaled by the residuals' variance, unless there is a `sigma` or the loss is Poisson. Infinite
  /// for a value that the data don't determine.
  std::vector<double> standard_errors;
  double loss = 0;  ///< Its mean over the rows, weighted if there are weights.
  FitStatus status = FitStatus::NotConverged;
  int iterations = 0;
  /// Those left out, since the formula's value, the target or the weight is missing there.
  std::int64_t missing_rows = 0;
  std::vector<double> covariance{};  ///< Row by row, scaled as the errors are.
  double chi_square = 0;  ///< The sum of the weighted squared residuals, or Poisson's deviance.
  /// The rows that count, less the parameters that are not fixed.
  std::int64_t degrees_of_freedom = 0;
  std::vector<bool> at_bound{};
  std::optional<FitFault> fault{};  ///< From `fit`, if one row makes the status NotFinite.

  [[nodiscard]] bool converged() const noexcept { return status == FitStatus::Converged; }
};

/// Finds the values for which `formula` is closest to `target`, by Levenberg-Marquardt. The result
/// lists them in the order of `start`. The formula's value must broadcast to the target's shape.
/// Arithmetic is in float64, unless the formula has the option `dtype`.
///
/// It waits for the GPU. Host arrays go there once and whole, whatever `working_bytes` is, or else
/// at every iteration if they don't fit. `progress` is told the share of `max_iterations` used.
[[nodiscard]] FitResult fit(const Formula& formula, const Inputs& inputs, const ArrayView& target,
                            const StartValues& start, const FitOptions& fit_options = {},
                            const CallOptions& options = {});

/// The options with which a fit evaluates a formula that has these. A Formula that is made with
/// them gives the fitted curve in the fit's own arithmetic.
[[nodiscard]] FormulaOptions options_for_fitting(FormulaOptions options);

/// The fields of a FitResult for many fits. Give an array, anywhere and of any suitable type, for
/// each that you want. Each has the fits' shape, but for the further axes that are noted.
struct FitArrays {
  /// Their first axis is the parameters'. A fit that is NotFinite has values of NaN.
  std::optional<ArrayView> values{};
  std::optional<ArrayView> standard_errors{};
  std::optional<ArrayView> at_bound{};
  std::optional<ArrayView> covariance{};  ///< Its last two axes are the parameters'.
  std::optional<ArrayView> loss{};
  std::optional<ArrayView> chi_square{};
  std::optional<ArrayView> degrees_of_freedom{};
  std::optional<ArrayView> iterations{};
  std::optional<ArrayView> status{};  ///< The number of each FitStatus.
};

/// The target's shape without `axes`, which count from the last if they are negative.
[[nodiscard]] Shape shape_of_fits(const Shape& target, const std::vector<int>& axes);

/// Fits along `axes` of the target, once for each position of its other axes. Start values and
/// bounds are numbers, or arrays that broadcast to the fits' shape. There may be 32 parameters, and
/// no reduction in the formula. It waits for the GPU, where it needs NVRTC.
///
/// Bad data make only their own fit NotFinite, and a start value from an array is moved within its
/// bounds. The fits go through `working_bytes` of memory, a piece at a time.
CallInfo fit_along(const Formula& formula, const Inputs& inputs, const ArrayView& target,
                   const std::vector<int>& axes, const Inputs& start, const FitArrays& results,
                   const FitOptions& fit_options = {}, const CallOptions& options = {});

}  // namespace cuexpr
