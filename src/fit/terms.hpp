// What a fit sums over the rows, as further terms of the model.
#pragma once

#include <cuexpr/fit.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/fitting.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::fitting {

/// What a fit minimises.
struct Objective {
  FitLoss loss = FitLoss::Linear;
  double scale = 1;

  [[nodiscard]] bool is_robust() const {
    return loss != FitLoss::Linear && loss != FitLoss::Poisson;
  }
  bool operator==(const Objective&) const = default;
};

void check_parameter_count(std::size_t count);

/// The numbers that a pass needs from its solver. The parameters' own values come first.
std::vector<backend::SolverInput> solver_inputs(std::size_t parameters, Objective objective);

/// Adds a weight that is 0 where the result, the target or the given weight is missing.
syntax::TermId add_weight_of_present(syntax::Expression& expression, syntax::TermId target,
                                     std::optional<syntax::TermId> weight);

/// The terms that an expression's result is compared by.
struct ComparedTerms {
  syntax::TermId target = 0;
  std::optional<syntax::TermId> weight;
  std::vector<syntax::TermId> from_solver;  ///< One for each of `solver_inputs`.
  std::size_t parameters = 0;
  bool may_miss = false;
  bool is_quick = false;  ///< As detail::fit::need_mending describes.
};

/// All have one shape. A row of weight 0, or with a missing value, gives zeros whatever it holds.
struct FitTerms {
  std::vector<syntax::TermId> sums{};    ///< What a solver takes.
  std::vector<syntax::TermId> totals{};  ///< Its Totals.
  /// The first of these that is not finite in a row, counted from the last as 1, or else 0: the
  /// target, the model, the loss, and the derivative by each parameter.
  syntax::TermId fault = 0;
};

/// Throws if a derivative is not known.
FitTerms add_fit_terms(syntax::Expression& expression, std::string_view text,
                       const ComparedTerms& compared, Objective objective);

}  // namespace cuexpr::fitting
