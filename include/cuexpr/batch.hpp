// Many formulas over the same inputs.
#pragma once

#include <cuexpr/error.hpp>
#include <cuexpr/fit.hpp>
#include <cuexpr/formula.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cuexpr {

struct BatchOptions {
  /// Names for which each formula has a value of its own, given with each call.
  std::vector<std::string> parameters{};
  /// Lists a bad formula, and treats it as `nan`, instead of throwing.
  bool skip_bad = false;
  /// For every formula. It cannot have `functions`.
  FormulaOptions formula{};
  /// The most threads that parse. 0 means every core that the process may use.
  int threads = 0;
};

/// What is wrong with one formula of a batch. Its message begins with the index.
class BatchError : public Error {
 public:
  BatchError(std::size_t index, const Error& cause);

  [[nodiscard]] std::size_t index() const noexcept { return index_; }

 private:
  std::size_t index_;
};

enum class Loss : std::uint8_t {
  Mse,  ///< The mean of (formula - target)^2.
  Mae,  ///< The mean of abs(formula - target).
};

/// The parameters' values, on the host or on a GPU: an array of shape (formulas, parameters), the
/// same flattened, or one row for all formulas. They are weak numbers, as plain scalars are.
using ParameterValues = std::optional<ArrayView>;

struct LossOptions {
  Loss kind = Loss::Mse;
  /// Makes the mean a weighted one. A row of weight 0 is left out, whatever it holds. A negative
  /// weight is an error, so a call with weights on a GPU waits until it has read them.
  std::optional<ArrayView> weights{};
};

/// How a batch's call was carried out.
struct BatchInfo {
  Device device = Device::Cpu;  ///< Gpu or Cpu.
  /// By index: the formulas that didn't parse, and those that cannot take this call's inputs.
  std::vector<BatchError> skipped;
};

struct BatchFit : BatchInfo {
  /// One for each formula, with a value for every parameter. One that the formula doesn't use keeps
  /// its start value, and has a standard error of NaN.
  std::vector<FitResult> results;
};

namespace detail {
class BatchState;
}

/// Parsed formulas that run together. It is immutable, cheap to copy, and safe to share between
/// threads. The inputs broadcast to one shape, that of the rows. No formula may have a reduction.
class Batch {
 public:
  /// Throws the BatchError of the first bad formula, unless `skip_bad` is set.
  explicit Batch(std::vector<std::string> formulas, BatchOptions options = {});

  [[nodiscard]] std::size_t size() const noexcept;
  [[nodiscard]] const std::vector<std::string>& texts() const noexcept;
  [[nodiscard]] const BatchOptions& options() const noexcept;
  /// The names, other than parameters, that any formula needs a value for. They are sorted.
  [[nodiscard]] std::vector<std::string> variables() const;
  /// The built-in constants in use, such as `e`. An input of the same name overrides one.
  [[nodiscard]] std::vector<std::string> constants_used() const;
  /// Of all the formulas together, without the parameters.
  [[nodiscard]] Dependencies dependencies() const;
  /// The formulas that didn't parse, by index.
  [[nodiscard]] const std::vector<BatchError>& skipped() const noexcept;

  /// What to allocate for `evaluate`: the formulas, then the rows' shape. The type is the option
  /// `dtype`, or else float32 if the arrays in use promote to it, or else float64.
  [[nodiscard]] ResultInfo result(const Inputs& inputs) const;
  /// The same for `loss`, where the target and the weights count too.
  [[nodiscard]] ResultInfo loss_result(const Inputs& inputs, const ArrayView& target,
                                       const LossOptions& loss_options = {}) const;

  /// Writes every formula's value for every row. `output` is float32 or float64, may be flattened,
  /// and must not overlap an input.
  BatchInfo evaluate(const Inputs& inputs, const ArrayView& output,
                     const ParameterValues& values = {}, const CallOptions& options = {}) const;

  /// Writes a loss for each formula, without storing its values. A loss that would be NaN is +inf.
  BatchInfo loss(const Inputs& inputs, const ArrayView& target, const ArrayView& output,
                 const LossOptions& loss_options = {}, const ParameterValues& values = {},
                 const CallOptions& options = {}) const;

  /// Fits each formula's parameters, as `cuexpr::fit` does, all in the same passes. A formula that
  /// is skipped or not finite has a loss of +inf. It waits for the GPU.
  [[nodiscard]] BatchFit fit(const Inputs& inputs, const ArrayView& target, const ArrayView& start,
                             const FitOptions& fit_options = {},
                             const CallOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::BatchState> state_;
};

}  // namespace cuexpr
