// A model and its data, as a formula whose outputs are what a solver takes.
#pragma once

#include <cuexpr/fit.hpp>

#include <span>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "fit/terms.hpp"
#include "plan/formula_state.hpp"
#include "plan/plan.hpp"

namespace cuexpr::fitting {

/// The names of a model's outputs.
struct ModelOutputs {
  std::vector<std::string> sums, quick_sums, totals;  ///< Over all rows.
  /// For many fits, all those in turn: for each row, and summed along the first axis.
  std::vector<std::string> terms, line_sums;
  std::vector<std::string> fault;  ///< The greatest of FitTerms' faults, and its first row.
};

class Model {
 public:
  /// Throws if a name is missing, given twice or not in use, or if the shapes don't go together.
  Model(const Formula& formula, const Inputs& inputs, const plan::Comparison& comparison,
        std::span<const std::string> parameters, Objective objective, bool is_for_many = false);

  [[nodiscard]] const detail::FormulaState& formula() const { return formula_; }
  [[nodiscard]] const ModelOutputs& outputs() const { return outputs_; }
  [[nodiscard]] const std::vector<backend::SolverInput>& from_solver() const {
    return from_solver_;
  }
  /// All that a pass reads: the solver's numbers, the inputs in use, the target and any weights. An
  /// array may be replaced by a copy.
  [[nodiscard]] Inputs& inputs() { return inputs_; }
  /// The arrays among those, before any is replaced.
  [[nodiscard]] std::vector<plan::GivenArray> arrays() const;

  /// What one pass for the sums would run, for its cost.
  [[nodiscard]] plan::Plan plan() const;
  /// Of a whole fit by that plan, into which it points.
  [[nodiscard]] backend::Workload workload(const plan::Plan& plan) const;

  /// What the solver takes for its trial.
  [[nodiscard]] std::vector<double> sums_at(const backend::Solver& solver,
                                            const backend::Context& context,
                                            const CallOptions& options);
  /// Some outputs without axes, for the solver's trial.
  [[nodiscard]] std::vector<double> at(const backend::Solver& solver,
                                       std::span<const std::string> outputs,
                                       const backend::Context& context, const CallOptions& options);

 private:
  detail::FormulaState extend(const Formula& model, Inputs given,
                              std::span<const std::string> parameters, Objective objective,
                              bool is_for_many);
  void check_shapes(bool is_for_many) const;

  plan::Comparison comparison_;
  std::vector<backend::SolverInput> from_solver_;
  Inputs inputs_;
  ModelOutputs outputs_;
  detail::FormulaState formula_;
  bool needs_mending_ = false;
};

/// A view's distinct elements: each axis that only repeats them is cut to a length of 1.
ArrayView without_repeats(const ArrayView& array);

}  // namespace cuexpr::fitting
