// CutFormula, which gives the planner's steps to front ends as formulas.
#include <cuexpr/detail/cut_formula.hpp>

#include "plan/cutting.hpp"
#include "plan/merging.hpp"

namespace cuexpr::detail {

CutFormula::CutFormula(const Formula& formula, const Inputs& inputs,
                       const std::vector<std::string>& outputs)
    : cutter_(std::make_shared<const plan::Cutter>(formula.state_, inputs, outputs)) {}

const std::vector<CutReduction>& CutFormula::reductions() const { return cutter_->reductions(); }

Formula CutFormula::fold(std::size_t reduction) const { return Formula{cutter_->fold(reduction)}; }
Formula CutFormula::merge(std::size_t reduction) const {
  return Formula{cutter_->merge(reduction)};
}
Formula CutFormula::fold_whole() const { return Formula{cutter_->fold_whole()}; }
Formula CutFormula::finish() const { return Formula{cutter_->finish()}; }

std::size_t CutFormula::split_for_merging(const std::vector<std::int64_t>& lengths) {
  return plan::split_for_merging(lengths);
}

}  // namespace cuexpr::detail
