// Literals, whose integer arithmetic is exact until it meets something else.
//
// An integer beyond int64 is a float64 to the type rules, but remembers its digits.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "compiler/types/integer_history.hpp"

namespace cuexpr::compiler {

class Literals {
 public:
  Literals(Graph& graph, IntegerHistory& history, std::string_view text)
      : graph_(graph), history_(history), text_(text) {}

  /// `span` is where it is written, which may have more digits than a Scalar holds.
  Value add(const Scalar& scalar, syntax::Span span = {});

  [[nodiscard]] bool is_literal(const Value& value) const {
    return value.weak && graph_.is_constant(value.node);
  }
  /// Whether it is an integer literal that is typed as a float.
  static bool is_long(const Value& value) {
    return is_float(value.dtype) && value.history != no_history;
  }
  /// Nothing unless it is a literal integer or bool whose digits are known.
  [[nodiscard]] std::optional<WideInteger> integer_of(const Value& value) const;
  /// A long literal as a uint64 if that holds it. Any other value as it is.
  Value as_uint64(const Value& value);

  /// The operation's exact result. Nothing unless it makes an integer or a bool of integer
  /// literals. Throws, pointing at `span`, if it needs digits that have been lost.
  std::optional<Value> apply(Op op, std::span<const Value> operands, syntax::Span span);

 private:
  Value add_long(double rounded, std::optional<WideInteger> exact);
  Value apply_rounded(Op op, std::span<const Value> operands, syntax::Span span);

  Graph& graph_;
  IntegerHistory& history_;
  std::string_view text_;
  std::map<HistoryId, WideInteger> long_integers_;
};

}  // namespace cuexpr::compiler
