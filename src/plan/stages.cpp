#include "plan/stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "syntax/limits.hpp"

namespace cuexpr::plan {
namespace {

using syntax::Term;
using syntax::TermId;

/// The operands whose values a term needs. The others only lend it their types and shapes.
std::span<const TermId> read_by(const syntax::Expression& expression, const Term& term) {
  if (term.kind == Term::Kind::Length) return {};
  if (!term.is(detail::Op::Where)) return term.inputs();
  const Term& condition = expression.terms[term.operands[0]];
  if (condition.kind == Term::Kind::Literal)
    return term.inputs().subspan(expression.number_of(condition) != 0 ? 1 : 2, 1);
  return term.operands[1] == term.operands[2] ? term.inputs().last(1) : term.inputs();
}

/// Beside the parts of reductions, a value made from one is cut where it is broadcast, so that the
/// division in a mean, say, is not done again for each row.
std::vector<bool> find_cuts(const syntax::Expression& expression, const TermShapes& shapes,
                            const compiler::FormulaTypes& types,
                            std::span<const compiler::OutputType> outputs) {
  std::vector<bool> is_read(expression.terms.size());
  for (const compiler::OutputType& output : outputs) is_read[output.term] = true;
  for (std::size_t id = is_read.size(); id-- > 0;) {
    if (!is_read[id]) continue;
    for (const TermId operand : read_by(expression, expression.terms[id])) is_read[operand] = true;
  }
  std::vector<bool> is_cut(expression.terms.size());
  std::vector<bool> follows_reduction(is_cut.size());
  for (TermId id = 0; id < is_cut.size(); ++id) {
    if (!is_read[id]) continue;
    const Term& term = expression.terms[id];
    follows_reduction[id] = term.kind == Term::Kind::Reduction || term.kind == Term::Kind::Merged;
    is_cut[id] = term.kind == Term::Kind::Reduction || term.kind == Term::Kind::Length;
    if (is_cut[id]) continue;
    for (const TermId operand : read_by(expression, term)) {
      if (!follows_reduction[operand]) continue;
      follows_reduction[id] = true;
      if (element_count(shapes[operand]) < element_count(shapes[id]) && types.parts[operand] != 0) {
        is_cut[operand] = true;
      }
    }
  }
  return is_cut;
}

}  // namespace

Stages::Stages(const syntax::Expression& expression, const TermShapes& shapes,
               std::shared_ptr<const compiler::FormulaTypes> types,
               std::span<const compiler::OutputType> outputs)
    : expression_(expression),
      types_(std::move(types)),
      is_cut_(find_cuts(expression, shapes, *types_, outputs)) {
  using Key = std::tuple<std::uint32_t, bool, unsigned long, Shape>;
  std::map<Key, Stage> grouped;
  std::vector<std::uint32_t> rounds(is_cut_.size());  // of passes, until a term can be read
  for (TermId id = 0; id < rounds.size(); ++id) {
    const Term& term = expression.terms[id];
    if (!shapes.is_needed(id) || term.kind == Term::Kind::Length) continue;
    for (const TermId operand : read_by(expression, term))
      rounds[id] = std::max(rounds[id], rounds[operand]);
    if (!is_cut_[id]) continue;
    const bool reduces = term.kind == Term::Kind::Reduction;
    const Shape& shape = shapes[reduces ? term.operands[0] : id];
    const AxisSet axes = reduces ? axes_of(term, shape) : AxisSet{};
    const auto [place, is_new] = grouped.try_emplace(
        {rounds[id]++, reduces, axes.to_ulong(), shape}, Stage{{}, &shape, reduces, axes});
    add_parts(id, place->second.cuts);
    if (is_new) check_pass_count(expression, grouped.size());
  }
  for (auto& [key, stage] : grouped) stages_.push_back(std::move(stage));
}

Reads Stages::reads_of(const Stage& stage) const {
  std::vector<TermId> operands;
  for (const compiler::Cut cut : stage.cuts) {
    std::ranges::copy(read_by(expression_, expression_.terms[cut.term]),
                      std::back_inserter(operands));
  }
  return reach(std::move(operands));
}

Reads Stages::reads_of(std::span<const compiler::OutputType> outputs) const {
  std::vector<TermId> terms(outputs.size());
  std::ranges::transform(outputs, terms.begin(), &compiler::OutputType::term);
  return reach(std::move(terms));
}

void Stages::add_parts(TermId term, std::vector<compiler::Cut>& cuts) const {
  for (std::uint8_t part = 0; part < types_->parts[term]; ++part) cuts.push_back({term, part});
}

Reads Stages::reach(std::vector<TermId> terms) const {
  Reads reads;
  std::vector<bool> seen(is_cut_.size());
  while (!terms.empty()) {
    const TermId id = terms.back();
    terms.pop_back();
    if (seen[id]) continue;
    seen[id] = true;
    const Term& term = expression_.terms[id];
    if (is_cut_[id]) {
      add_parts(id, reads.cuts);
    } else if (term.kind == Term::Kind::Name) {
      reads.names.push_back(term.operands[0]);
    } else {
      std::ranges::copy(read_by(expression_, term), std::back_inserter(terms));
    }
  }
  std::ranges::sort(reads.names);
  std::ranges::sort(reads.cuts);
  return reads;
}

void check_pass_count(const syntax::Expression& expression, std::size_t passes) {
  if (passes * expression.terms.size() <= limits::operations_times_passes) return;
  throw Error{
      ErrorKind::Limit,
      fmt::format("the formula's operations times its passes exceed the limit of {}",
                  fmt::group_digits(limits::operations_times_passes)),
      "a reduction that needs another's result takes a pass of its own; evaluate it in parts"};
}

}  // namespace cuexpr::plan
