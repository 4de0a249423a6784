#include "plan/cutting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "plan/binding/bound_inputs.hpp"
#include "plan/lowered_call.hpp"
#include "plan/merging.hpp"

namespace cuexpr::plan {
namespace {

using detail::Fold;
using syntax::Term;
using syntax::TermId;

/// The backticks keep it apart from every name that a user can write.
std::string part_name(std::size_t reduction, std::size_t part) {
  return fmt::format("`reduction {}, part {}`", reduction, part);
}

Term alias_of(TermId value) { return {Term::Kind::Alias, {}, {value}, {}}; }

Term cell_of(TermId source, TermId shaped_like, std::size_t part) {
  return {Term::Kind::Cell, {}, {source, shaped_like, static_cast<TermId>(part)}, {}};
}

}  // namespace

Cutter::Cutter(Step whole, const Inputs& inputs, std::span<const std::string> outputs)
    : whole_(std::move(whole)) {
  // Without a reduction, each block can have flags for the masks that it turns out to have.
  const LoweredCall call{*whole_, inputs, outputs};
  const bool reduces = whole_->expression().reductions > 0;
  if (reduces && call.shared() != whole_) whole_ = call.shared();
  const std::vector<compiler::OutputType> results = whole_->find_outputs(outputs);
  const BoundInputs bound{*whole_, call.inputs(), results};
  inputs_ = {bound.types(), bound.cells()};
  if (!reduces) return;
  types_ = whole_->types({bound.types(), results});
  for (const TermId outcome :
       compiler::needed_of_kind(Term::Kind::Outcome, whole_->expression(), results)) {
    add_reduction(outcome);
  }
}

void Cutter::add_reduction(TermId outcome) {
  const syntax::Expression& expression = whole_->expression();
  const Term& term = expression.terms[outcome];
  const auto same = std::ranges::find(terms_, term.operands[0], &Terms::reduction);
  if (same != terms_.end()) return same->outcomes.push_back(outcome);
  Terms terms{term.operands[0], {outcome}, {}, syntax::is_position(term.reducer)};
  if (expression.terms[term.operands[1]].kind == Term::Kind::Length)
    terms.length = term.operands[1];

  detail::CutReduction described{std::string{term.span.in(whole_->text())}, term.along.axes(),
                                 term.along.keepdims, syntax::is_extreme(term.reducer),
                                 terms.is_position};
  const std::size_t parts = terms.is_position ? 1 : part_folds(terms).size();
  for (std::size_t part = 0; part < parts; ++part) {
    described.parts.push_back(part_name(terms_.size(), part));
  }
  terms_.push_back(terms);
  described_.push_back(std::move(described));
}

/// How each part of a reduction is merged. The last part of a mean or a variance is its length.
std::vector<Fold> Cutter::part_folds(const Terms& terms) const {
  std::vector<Fold> folds = types_->folds.at(terms.reduction);
  folds.resize(types_->parts[terms.reduction]);
  if (terms.length) folds.push_back(Fold::AddIntegers);
  return folds;
}

/// A position has one Peak, or several for an integer that may wrap. Their keys rise together.
std::size_t Cutter::peak_count(const Terms& terms) const {
  return types_->parts[terms.reduction] / 2;
}

/// The whole formula, but with the first `count` reductions read from inputs.
Cutter::Draft Cutter::with_merged(std::size_t count) const {
  const syntax::Expression& whole = whole_->expression();
  Draft draft{whole.without_terms(), inputs_};
  syntax::Expression& expression = draft.expression;
  expression.are_masks_settled = whole.reductions > 0;
  const auto add_input = [&](std::string name, Fold fold) {
    draft.declared.types.push_back({compiler::InputType::Kind::Array, cell_type(fold)});
    draft.declared.cells.push_back(0);
    return expression.add_name(std::move(name));
  };

  // A term's operands must come before it, so the new inputs go first.
  std::vector<std::pair<TermId, Term>> replacements;
  for (std::size_t index = 0; index < count; ++index) {
    const Terms& terms = terms_[index];
    const std::vector<std::string>& names = described_[index].parts;
    if (terms.is_position) {
      const TermId position = add_input(names[0], Fold::MaxOfIntegers);
      for (const TermId outcome : terms.outcomes)
        replacements.emplace_back(outcome, alias_of(position));
      continue;
    }
    const std::vector<Fold>& folds = types_->folds.at(terms.reduction);
    Term merged = whole.terms[terms.reduction];
    merged.kind = Term::Kind::Merged;
    merged.operands = {0, merged.operands[0], static_cast<TermId>(expression.names.size())};
    for (std::size_t part = 0; part < folds.size(); ++part) {
      // A fold that the formula has no use for gets a name too, but nothing depends on that.
      const bool is_used = part < types_->parts[terms.reduction];
      const TermId name = add_input(is_used ? names[part] : "", folds[part]);
      if (!is_used) continue;
      merged.operands[0] =
          part == 0 ? name
                    : expression.add(
                          {Term::Kind::Operation, detail::Op::Add, {merged.operands[0], name}, {}});
    }
    replacements.emplace_back(terms.reduction, merged);
    if (!terms.length) continue;
    // The Length itself stays, since a later reduction may share it.
    const TermId length = add_input(names.back(), Fold::AddIntegers);
    for (const TermId outcome : terms.outcomes)
      replacements.emplace_back(outcome, whole.terms[outcome]).second.operands[1] = length;
  }

  draft.offset = static_cast<TermId>(expression.terms.size());
  for (Term term : whole.terms) {
    for (std::size_t place = 0; place < term.inputs().size(); ++place)
      term.operands[place] += draft.offset;
    expression.add(term);
  }
  for (auto [id, term] : replacements) {
    if (term.kind == Term::Kind::Merged) term.operands[1] += draft.offset;
    if (term.kind == Term::Kind::Outcome) term.operands[0] += draft.offset;
    expression.terms[id + draft.offset] = term;
  }
  for (syntax::Assignment& assignment : expression.assignments) assignment.value += draft.offset;
  expression.result = whole.result + draft.offset;
  if (expression.zero) *expression.zero += draft.offset;
  return draft;
}

/// Adds a term for each of a reduction's parts.
std::vector<TermId> Cutter::add_parts(Draft& draft, const Terms& terms, bool of_one_shape) const {
  if (terms.is_position) return {terms.outcomes.front() + draft.offset};
  const TermId reduction = terms.reduction + draft.offset;
  std::vector<TermId> parts;
  parts.reserve(types_->parts[terms.reduction] + 1);
  for (std::size_t part = 0; part < types_->parts[terms.reduction]; ++part) {
    parts.push_back(draft.expression.add(cell_of(reduction, reduction, part)));
  }
  if (terms.length) {
    const TermId length = *terms.length + draft.offset;
    parts.push_back(draft.expression.add(cell_of(length, of_one_shape ? reduction : length, 0)));
  }
  return parts;
}

Cutter::Step Cutter::complete(Draft draft) const {
  return std::make_shared<const detail::FormulaState>(
      whole_->text(), whole_->options(), std::move(draft.expression), std::move(draft.declared));
}

Cutter::Step Cutter::fold(std::size_t reduction) const {
  const Terms& terms = terms_.at(reduction);
  Draft draft = with_merged(reduction);
  syntax::Expression& expression = draft.expression;
  std::vector<TermId> arrays = add_parts(draft, terms, true);
  if (terms.is_position) {
    const TermId folded = terms.reduction + draft.offset;
    for (std::size_t peak = 0; peak < peak_count(terms); ++peak) {
      arrays.push_back(expression.add(cell_of(folded, folded, 2 * peak + 1)));
    }
  }
  expression.assignments.clear();
  for (const TermId array : arrays) {
    expression.assignments.push_back({partial_name(expression.assignments.size()), array});
  }
  return complete(std::move(draft));
}

Cutter::Step Cutter::merge(std::size_t reduction) const {
  const Terms& terms = terms_.at(reduction);
  const std::string text =
      terms.is_position ? merging_positions(peak_count(terms)) : merging_folds(part_folds(terms));
  return std::make_shared<const detail::FormulaState>(text, FormulaOptions{});
}

Cutter::Step Cutter::fold_whole() const {
  Draft draft = with_merged(0);
  draft.expression.assignments.clear();
  for (std::size_t index = 0; index < terms_.size(); ++index) {
    const std::vector<TermId> parts = add_parts(draft, terms_[index], false);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      draft.expression.assignments.push_back({described_[index].parts[part], parts[part]});
    }
  }
  return complete(std::move(draft));
}

Cutter::Step Cutter::finish() const { return complete(with_merged(terms_.size())); }

}  // namespace cuexpr::plan
