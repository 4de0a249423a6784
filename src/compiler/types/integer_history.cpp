#include "compiler/types/integer_history.hpp"

#include <algorithm>
#include <utility>

namespace cuexpr::compiler {

HistoryId IntegerHistory::record(Op op, std::span<const Value> operands, DType dtype) {
  Step step{op, {operands.begin(), operands.end()}};
  step.may_be_unsigned = is_unbounded_ || dtype == DType::UInt64;
  std::vector<Bounds> ranges;
  for (const Value& operand : operands.subspan(op == Op::Where ? 1 : 0)) {
    ranges.push_back(bounds(operand));
    step.may_wrap |= may_wrap(operand) || !ranges.back().within(Bounds::of(dtype));
  }
  step.bounds = bounds_of(op, ranges);

  const bool divides = op == Op::FloorDivide || op == Op::Mod || op == Op::Fmod;
  step.may_wrap |= !step.bounds.within(Bounds::of(dtype)) ||
                   (op == Op::Power && ranges.back().low < 0) ||
                   (divides && is_unbounded_ && ranges.back().contains(0));
  steps_.push_back(std::move(step));
  return static_cast<HistoryId>(steps_.size() - 1);
}

HistoryId IntegerHistory::record(const Unbounded& value, bool may_wrap, const Value& operand) {
  steps_.push_back(
      {.operands = {operand}, .bounds = value.bounds, .may_wrap = may_wrap, .value = value});
  return static_cast<HistoryId>(steps_.size() - 1);
}

bool IntegerHistory::may_wrap(const Value& value) const {
  return value.history != no_history && steps_[value.history].may_wrap;
}

Bounds IntegerHistory::bounds(const Value& value) const {
  if (value.history != no_history) return steps_[value.history].bounds;
  if (!value.weak || !graph_.is_constant(value.node)) return Bounds::of(value.dtype);
  const auto literal =
      static_cast<long double>(integer_in(graph_[value.node].payload, graph_.type_of(value.node)));
  return {literal, literal};
}

Unbounded IntegerHistory::true_value(const Value& value) {
  for (const HistoryId id : mark_steps(value, &Step::is_unwrapped)) {
    Step& step = steps_[id];
    if (step.value) continue;
    std::vector<Unbounded> operands;
    operands.reserve(step.operands.size());
    for (const Value& operand : step.operands) operands.push_back(known_value(operand));
    step.value = step.op == Op::Where
                     ? arithmetic_.choose(step.operands[0].node, operands[1], operands[2])
                     : arithmetic_.apply(step.op, operands);
    step.value->may_be_unsigned = step.may_be_unsigned;
  }
  return known_value(value);
}

bool IntegerHistory::is_unwrapped(const Value& value) const {
  return may_wrap(value) && steps_[value.history].is_unwrapped;
}

std::vector<Check> IntegerHistory::take_checks(const Value& value) {
  std::vector<Check> checks;
  for (const HistoryId id : mark_steps(value, &Step::is_checked)) {
    checks.insert(checks.end(), steps_[id].checks.begin(), steps_[id].checks.end());
  }
  return checks;
}

std::vector<HistoryId> IntegerHistory::mark_steps(const Value& value, bool Step::* mark) {
  std::vector<HistoryId> found;
  const auto visit = [&](const Value& each) {
    if (may_wrap(each) && !std::exchange(steps_[each.history].*mark, true)) {
      found.push_back(each.history);
    }
  };
  visit(value);
  std::size_t next = 0;
  while (next < found.size()) std::ranges::for_each(steps_[found[next++]].operands, visit);
  std::ranges::sort(found);
  return found;
}

Unbounded IntegerHistory::known_value(const Value& value) const {
  if (may_wrap(value)) return steps_[value.history].value.value();
  return arithmetic_.from_integer(value.node, bounds(value));
}

}  // namespace cuexpr::compiler
