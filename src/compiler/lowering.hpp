// From an untyped expression and the types of a call to a typed graph.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>
#include <cuexpr/dtype.hpp>
#include <cuexpr/options.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.hpp"
#include "compiler/graph/scalars.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::compiler {

/// A formula, as far as it is known before a call.
struct Source {
  std::string_view text;
  const syntax::Expression& expression;
  const FormulaOptions& options;
};

struct InputType {
  enum class Kind : std::uint8_t { Absent, Weak, TypedScalar, Array, Table };

  Kind kind = Kind::Absent;
  DType dtype{};                 ///< Not needed for a cut, whose term gives it.
  bool mapped = false;           ///< Whether the rows are not simply side by side.
  std::uint8_t shared_slot = 0;  ///< Where a batch has the rows, if they are the size of cells.
  bool jumps = false;            ///< Whether an array is a rolled view.
  /// A table's elements lie side by side, and its cell is their address.
  std::uint8_t table_rank = 0;
  std::uint8_t bisections = 0;  ///< That a search of it takes.
  bool repeats = false;  ///< In a stencil, whether it changes along a line only where it jumps.

  bool operator==(const InputType&) const = default;
};

struct OutputType {
  syntax::TermId term = 0;
  std::optional<DType> dtype;  ///< Of the array, if not the result's own.
  bool mapped = false;
  std::uint8_t part = 0;      ///< Which of a Reduction term's folds.
  bool is_imaginary = false;  ///< Whether its array has the other parts of the output before it.

  bool operator==(const OutputType&) const = default;
};

/// A value that one pass leaves for later ones: a term's, or one of a Reduction term's folds.
struct Cut {
  syntax::TermId term = 0;
  std::uint8_t part = 0;

  auto operator<=>(const Cut&) const = default;
};

/// Everything about a call that changes its program.
struct Signature {
  /// One for each of the expression's free names, and then one for each cut.
  std::vector<InputType> inputs;
  std::vector<OutputType> outputs;
  /// Values that come as inputs, from an earlier pass or from the shapes. In rising order.
  std::vector<Cut> cuts{};
  bool stores_last = false;     ///< An output is also an input, so no store may precede a load.
  std::size_t most_digits = 8;  ///< A bound on the arrays' `inner_digits`, summed.
  int shared_slots = 0;         ///< The first ones, which other programs read too.
  /// Whether reductions are Spread nodes, and no cuts. It needs `FormulaTypes::can_spread`.
  bool spreads = false;
  bool has_period = false;  ///< Whether its Arguments do, and its arrays are on a device.
  /// Whether it stores long lines of rows, from rolled views on a device, with no gaps in a line.
  bool is_stencil = false;

  bool operator==(const Signature&) const = default;
};

struct Result {
  NodeId node = no_node;
  DType dtype{};  ///< As the language has it, whatever the array's type.
  Storage storage{};
  std::optional<detail::Fold> fold{};  ///< If the node's rows are reduced, not stored.
  bool follows = false;  ///< Whether it is a later cell of the fold of an earlier result.
};

struct TypedFormula {
  Graph graph;
  std::vector<Result> results;
  std::vector<Check> checks;
  /// Uniform bools, each true if a position may lie outside a table that has no NaN to give.
  std::vector<NodeId> doubtful_positions{};
  /// For each input that has imaginary parts, the one with the real parts.
  std::map<std::uint32_t, std::uint32_t> real_parts{};
};

/// What the types of a call's inputs make of the formula, before it is cut into passes.
struct FormulaTypes {
  std::vector<DType> results;
  /// For each term, how many arrays carry it to a later pass. That is every cell of a fold
  /// that gives a record, and otherwise 1, unless it is an integer whose true value is needed. A
  /// reduction then has several, and any other term cannot be cut.
  std::vector<std::uint8_t> parts;
  /// For each Reduction term, the folds that those parts can come from.
  std::map<syntax::TermId, std::vector<detail::Fold>> folds{};
  /// Whether it has reductions, and a SpreadCall gives the bits of each.
  bool can_spread = false;
};

enum class Need : std::uint8_t { Value, Type };

/// Which terms the given ones depend on, themselves included. A type can depend on more than a
/// value does, since a Merged term has the type of a reduction that it doesn't compute.
std::vector<bool> needed_terms(const syntax::Expression& expression,
                               std::span<const OutputType> outputs, Need need = Need::Value);

/// Those of them that are of one kind, in rising order.
std::vector<syntax::TermId> needed_of_kind(syntax::Term::Kind kind,
                                           const syntax::Expression& expression,
                                           std::span<const OutputType> outputs);
/// The terms of the free names that `root` depends on, in rising order.
std::vector<syntax::TermId> names_under(const syntax::Expression& expression, syntax::TermId root);

/// Throws at the first reduction that the outputs need, if there is one.
void refuse_reductions(const Source& source, std::span<const OutputType> outputs,
                       const char* message, const char* hint);

/// Every needed name must have an input or a built-in value. Throws for a type that an operation
/// or an output cannot take.
TypedFormula lower(const Source& source, const Signature& signature);

/// The same, for a signature without cuts of which only the types are wanted.
FormulaTypes find_types(const Source& source, const Signature& signature);

}  // namespace cuexpr::compiler
