// Least-squares fitting of a formula's parameters.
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

struct FitOptions {
  /// A factor for each row's squared residual, such as 1/sigma^2. It broadcasts to the target,
  /// and must be finite and not negative. A row of weight 0 is left out, even if it holds NaN.
  std::optional<ArrayView> weights{};
  /// Each iteration is one pass over the rows.
  int max_iterations = 200;
  /// The relative change, in the loss or in the values, that counts as none. Without it, as little
  /// as the arithmetic can resolve.
  std::optional<double> tolerance{};
};

enum class FitStatus : std::uint8_t {
  Converged,
  Singular,      ///< The loss is at a minimum, but the data don't determine every parameter.
  NotConverged,  ///< The iterations ran out, or no step lowers the loss. The values are the best.
  NotFinite,     ///< The loss or a derivative is NaN or infinite at the start values.
};

struct FitResult {
  std::vector<double> values;
  /// Scaled by the residuals' variance. Infinite for a value that the data don't determine.
  std::vector<double> standard_errors;
  double loss = 0;  ///< The mean squared residual, weighted if there are weights.
  FitStatus status = FitStatus::NotConverged;
  int iterations = 0;
  /// Those left out, since the formula's value, the target or the weight is missing there.
  std::int64_t missing_rows = 0;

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

}  // namespace cuexpr
