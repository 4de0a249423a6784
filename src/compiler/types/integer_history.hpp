// How each integer of a formula was computed, so that its true value can be had where the machine's
// may have wrapped. Most are never asked for, so the nodes for one are added only when it is.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/graph/scalars.hpp"
#include "compiler/types/promotion.hpp"
#include "compiler/types/unbounded.hpp"

namespace cuexpr::compiler {

class IntegerHistory {
 public:
  /// `is_unbounded` is the option `unbounded_integers`.
  IntegerHistory(Graph& graph, bool is_unbounded)
      : graph_(graph), arithmetic_(graph, !is_unbounded), is_unbounded_(is_unbounded) {}

  [[nodiscard]] const UnboundedArithmetic& arithmetic() const { return arithmetic_; }

  /// Notes an operation that `is_arithmetic`, whose result is held in `dtype`. A Where's first
  /// operand is a bool.
  HistoryId record(Op op, std::span<const Value> operands, DType dtype);
  /// Notes a value that is already at hand, such as a reduction's of `operand`.
  HistoryId record(const Unbounded& value, bool may_wrap, const Value& operand = {});

  /// Whether the value's node can differ from its true value.
  [[nodiscard]] bool may_wrap(const Value& value) const;
  [[nodiscard]] Bounds bounds(const Value& value) const;
  Unbounded true_value(const Value& value);
  /// Whether anything has needed the true value, and so cannot do with the node.
  [[nodiscard]] bool is_unwrapped(const Value& value) const;

  /// Adds a condition that must hold only if the step's node is used.
  void defer(HistoryId step, const Check& check) { steps_[step].checks.push_back(check); }
  /// The conditions under the value's node that have not been taken yet.
  std::vector<Check> take_checks(const Value& value);

 private:
  struct Step {
    Op op{};
    std::vector<Value> operands{};
    Bounds bounds{};
    bool may_be_unsigned = false;
    bool may_wrap = false;
    bool is_unwrapped = false;
    bool is_checked = false;
    std::optional<Unbounded> value{};
    std::vector<Check> checks{};
  };

  /// Sets `mark` on the value's step and on all that may wrap under it. Returns those that lacked
  /// it, operands first.
  std::vector<HistoryId> mark_steps(const Value& value, bool Step::* mark);
  [[nodiscard]] Unbounded known_value(const Value& value) const;

  Graph& graph_;
  UnboundedArithmetic arithmetic_;
  bool is_unbounded_;
  std::vector<Step> steps_;
};

}  // namespace cuexpr::compiler
