#pragma once

#include <cuexpr/dtype.hpp>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/graph.hpp"
#include "compiler/promotion.hpp"
#include "compiler/scalars.hpp"
#include "syntax/diagnostics.hpp"

namespace cuexpr::compiler {

/// Adds the language's operations to a graph, with the conversions that its type rules call for.
class TypeRules {
 public:
  /// `float_type` is the option `dtype`. Conditions that only a call can test go to `checks`.
  TypeRules(Graph& graph, std::vector<Check>& checks, std::string_view text,
            std::optional<DType> float_type)
      : graph_(graph), checks_(checks), text_(text), float_type_(float_type) {}

  Value literal(const Scalar& scalar);

  /// Nothing if a bit operation meets a float, which the caller can describe better.
  std::optional<Value> apply(Op op, std::span<const Value> operands, syntax::Span span);

  /// `value` as a result: not narrow and not weak.
  Value settle(Value value);

 private:
  Value calculate(Op op, std::span<const Value> operands, DType dtype);
  Value calculate_literals(Op op, std::span<const Value> operands);
  Value power(std::span<const Value> operands);
  Value compare(Op op, std::span<const Value> operands);
  NodeId compare_mixed_signs(Op op, NodeId a, NodeId b);
  Value choose(std::span<const Value> operands);

  [[nodiscard]] DType arithmetic_type(Op op, std::span<const Value> operands) const;
  [[nodiscard]] bool is_literal(const Value& value) const;
  [[nodiscard]] WideInteger integer_of(const Value& literal) const;
  NodeId convert(const Value& value, DType dtype);
  NodeId truth(const Value& value);
  void require(Check check);

  Graph& graph_;
  std::vector<Check>& checks_;
  std::string_view text_;
  std::optional<DType> float_type_;
  syntax::Span span_;  // of the operation in hand
};

}  // namespace cuexpr::compiler
