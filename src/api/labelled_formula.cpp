// LabelledFormula, which gives front ends a formula with its dimensions numbered.
#include <cuexpr/detail/labelled_formula.hpp>

#include "plan/formula_state.hpp"
#include "plan/rewrites/dimensions.hpp"

namespace cuexpr::detail {

LabelledFormula::LabelledFormula(const Formula& unlabelled, const Labels& labels,
                                 const std::vector<std::string>& outputs)
    : formula(std::make_shared<const FormulaState>(
          unlabelled.text(), unlabelled.options(),
          plan::number_dimensions(unlabelled.state_->source(), labels,
                                  unlabelled.state_->find_outputs(outputs), of_outputs))) {}

}  // namespace cuexpr::detail
