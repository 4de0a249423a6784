// Rewrites a formula with reductions as the steps that detail/cut_formula.hpp describes.
#pragma once

#include <cuexpr/detail/cut_formula.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/formula_state.hpp"

namespace cuexpr::plan {

class Cutter {
 public:
  using Step = std::shared_ptr<const detail::FormulaState>;

  Cutter(Step whole, const Inputs& inputs, std::span<const std::string> outputs);

  [[nodiscard]] const std::vector<detail::CutReduction>& reductions() const { return described_; }
  [[nodiscard]] Step fold(std::size_t reduction) const;
  [[nodiscard]] Step merge(std::size_t reduction) const;
  [[nodiscard]] Step fold_whole() const;
  [[nodiscard]] Step finish() const;

 private:
  /// The terms of one reduction, in the whole formula.
  struct Terms {
    syntax::TermId reduction = 0;
    std::vector<syntax::TermId> outcomes;  ///< A variance and a deviation may share one reduction.
    std::optional<syntax::TermId> length{};  ///< Of a mean or a variance.
    bool is_position = false;
  };
  /// A step in the making. Its terms are the whole formula's, each `offset` places later.
  struct Draft {
    syntax::Expression expression;
    detail::DeclaredInputs declared;
    syntax::TermId offset = 0;
  };

  void add_reduction(syntax::TermId outcome);
  [[nodiscard]] std::vector<detail::Fold> part_folds(const Terms& terms) const;
  [[nodiscard]] std::size_t peak_count(const Terms& terms) const;
  [[nodiscard]] Draft with_merged(std::size_t count) const;
  [[nodiscard]] std::vector<syntax::TermId> add_parts(Draft& draft, const Terms& terms,
                                                      bool of_one_shape) const;
  [[nodiscard]] Step complete(Draft draft) const;

  Step whole_;
  detail::DeclaredInputs inputs_;
  std::shared_ptr<const compiler::FormulaTypes> types_;
  std::vector<Terms> terms_;
  std::vector<detail::CutReduction> described_;
};

}  // namespace cuexpr::plan
