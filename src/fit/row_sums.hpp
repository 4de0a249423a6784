// A fit's passes over the rows, as calls of a formula whose outputs are sums.
#pragma once

#include <cuexpr/fit.hpp>

#include <optional>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "fit/marquardt.hpp"
#include "plan/formula_state.hpp"
#include "plan/plan.hpp"

namespace cuexpr::fitting {

class RowSums {
 public:
  /// Throws if a name is missing or not in use, or if the shapes don't go together.
  RowSums(const Formula& model, const Inputs& inputs, const plan::Comparison& comparison,
          const StartValues& start);

  /// All that a pass reads. An array may be replaced by a copy.
  [[nodiscard]] Inputs& inputs() { return inputs_; }
  /// The arrays among those, before any is replaced.
  [[nodiscard]] std::vector<plan::GivenArray> arrays() const;
  /// What `at` would run, for its cost.
  [[nodiscard]] plan::Plan plan() const;

  /// Takes a light pass of its own, and throws for unusable weights. The options name the device.
  [[nodiscard]] Problem problem(const CallOptions& options) const;
  /// The sums of `add_normal_equations` at the parameters' values.
  [[nodiscard]] std::vector<double> at(std::span<const double> values,
                                       const backend::Context& context, const CallOptions& options);

 private:
  void check_shapes(const plan::Comparison& comparison) const;

  bool may_miss_;
  detail::FormulaState formula_;
  plan::Comparison comparison_;
  Inputs inputs_;  // the parameters come first, and the comparison's arrays last
};

}  // namespace cuexpr::fitting
