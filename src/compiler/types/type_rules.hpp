// The language's type rules: what type each operation computes in, and how its operands get there.
#pragma once

#include <cuexpr/dtype.hpp>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.hpp"
#include "compiler/graph/scalars.hpp"
#include "compiler/types/integer_history.hpp"
#include "compiler/types/literals.hpp"
#include "compiler/types/promotion.hpp"
#include "syntax/diagnostics.hpp"

namespace cuexpr::compiler {

/// Adds the language's operations to a graph, with the conversions that its type rules call for.
///
/// An integer's node wraps, as in NumPy. Only an integer result, a bit operation and a cast to an
/// integer see that. Everything else gets the true value, from the IntegerHistory.
class TypeRules {
 public:
  /// Conditions that only a call can test go to `checks`.
  TypeRules(Graph& graph, std::vector<Check>& checks, std::string_view text,
            const FormulaOptions& options)
      : graph_(graph),
        checks_(checks),
        text_(text),
        float_type_(options.dtype),
        is_unbounded_(options.unbounded_integers),
        history_(graph, is_unbounded_),
        literals_(graph, history_, text) {}

  [[nodiscard]] IntegerHistory& history() { return history_; }

  Value literal(const Scalar& scalar, syntax::Span span = {}) {
    return literals_.add(scalar, span);
  }
  Value as_uint64(const Value& literal) { return literals_.as_uint64(literal); }
  /// Nothing if a bit operation meets a float, which the caller can describe better.
  std::optional<Value> apply(Op op, std::span<const Value> operands, syntax::Span span);
  /// `value` as a result: not narrow and not weak.
  Value settle(Value value);
  /// The value under ToFloat32, ToFloat64 or RoundToOdd.
  NodeId to_float(const Value& value, Op cast);
  /// The node of an integer whose wrapping is meant.
  NodeId to_wrapped(const Value& value);
  /// Tests a condition now if it can, and otherwise at each call.
  void require(Check check);

 private:
  std::optional<Value> apply_typed(Op op, std::span<const Value> operands);
  std::optional<Value> apply_to_real(Op op, std::span<const Value> operands);
  Value cast_to_narrow(const Value& value, DType dtype);
  Value round_integer(const Value& value, const Value& digits);
  std::optional<Value> apply_to_bits(Op op, std::span<const Value> operands);
  Value calculate(Op op, std::span<const Value> operands, DType dtype);
  Value calculate_integer(Op op, std::span<const Value> given, DType dtype);
  std::optional<Value> mask_for_remainder(std::span<const Value> operands);
  Value power(std::span<const Value> operands);
  NodeId compare(Op op, std::span<const Value> operands);
  Value choose(std::span<const Value> operands);

  [[nodiscard]] bool stays_whole(std::span<const Value> operands) const;
  [[nodiscard]] DType arithmetic_type(Op op, std::span<const Value> operands) const;
  [[nodiscard]] std::uint8_t unsigned_bytes_of(Op op, std::span<const Value> operands) const;
  NodeId convert(const Value& value, DType dtype);
  NodeId truth(const Value& value);

  Graph& graph_;
  std::vector<Check>& checks_;
  std::string_view text_;
  std::optional<DType> float_type_;
  bool is_unbounded_;
  IntegerHistory history_;
  Literals literals_;
  syntax::Span span_;  // of the operation in hand
};

}  // namespace cuexpr::compiler
