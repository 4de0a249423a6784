// From an untyped expression and the types of a call to a typed graph.
#pragma once

#include <cuexpr/dtype.hpp>
#include <cuexpr/options.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/graph.hpp"
#include "compiler/scalars.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::compiler {

/// A formula, as far as it is known before a call.
struct Source {
  std::string_view text;
  const syntax::Expression& expression;
  const FormulaOptions& options;
};

struct InputType {
  enum class Kind : std::uint8_t { Absent, Weak, TypedScalar, Array };

  Kind kind = Kind::Absent;
  DType dtype{};

  bool operator==(const InputType&) const = default;
};

struct OutputType {
  syntax::TermId term = 0;
  std::optional<DType> dtype;  ///< Of the array, if not the result's own.

  bool operator==(const OutputType&) const = default;
};

/// Everything about a call that changes its program.
struct Signature {
  std::vector<InputType> inputs;  ///< One for each of the expression's free names.
  std::vector<OutputType> outputs;
  bool stores_last = false;  ///< An output is also an input, so no store may precede a load.

  bool operator==(const Signature&) const = default;
};

struct Result {
  NodeId node = no_node;
  DType dtype{};  ///< As the language has it, whatever the array's type.
  Storage storage{};
};

struct TypedFormula {
  Graph graph;
  std::vector<Result> results;
  std::vector<Check> checks;
  /// The names that the outputs mention, even where the graph has no need of them, as in x^0.
  std::vector<std::uint32_t> used_names;
};

/// Which terms the given ones depend on, themselves included.
std::vector<bool> needed_terms(const syntax::Expression& expression,
                               std::span<const OutputType> outputs);

/// Every needed name must have an input or a built-in value. Throws for a type that an operation
/// or an output cannot take.
TypedFormula lower(const Source& source, const Signature& signature);

}  // namespace cuexpr::compiler
