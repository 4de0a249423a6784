// The plain tree evaluator that every back end is compared with.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/options.hpp>

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "conformance/reference/range.hpp"
#include "conformance/reference/tree.hpp"
#include "conformance/reference/true_integers.hpp"
#include "conformance/reference/types.hpp"

namespace cuexpr::conformance {

/// An input of a formula.
struct Argument {
  std::string name;
  Type type;
  std::vector<Number> values;
  bool has_rows = true;
  /// Elements between a 16-byte boundary and the array.
  std::size_t offset = 0;
  /// If there is one, `values` has every element, in C order.
  Shape shape{};

  static Argument array(std::string name, DType dtype, std::vector<Number> values);
  static Argument scalar(std::string name, const Scalar& value);
  /// A host array without axes.
  static Argument typed_scalar(std::string name, DType dtype, Number value);
};

/// The value of an expression.
struct Column {
  Type type;
  std::vector<Range> rows;  ///< Just one if no array goes into it.
  bool has_rows = false;
  /// Whether a 64-bit type may be needed on the way, which selects the library's wider machine.
  bool wide = false;
  /// Empty for flat arrays, whose rows repeat.
  Shape shape{};
  /// Beside the rows of a computed integer, and of an integer literal that is typed as a float.
  std::vector<TrueInteger> true_rows{};
  /// Why it cannot be used as an integer, if it can only be used as a float.
  const char* fault = nullptr;
  /// The width that `~` keeps, or 0.
  int unsigned_bits = 0;
  bool is_cast = false;  ///< If so, it stays narrow as an output.

  [[nodiscard]] TrueInteger true_at(std::size_t row) const {
    return true_rows.empty() ? TrueInteger::of(at(row)) : true_rows[row % true_rows.size()];
  }
  /// Throws the fault, if there is one.
  void require_integer() const {
    if (fault != nullptr) throw Refusal{fault};
  }

  /// Rows repeat, so that a long array costs the reference no more than a short one.
  [[nodiscard]] const Range& at(std::size_t row) const { return rows[row % rows.size()]; }
};

/// Every function throws Refusal for what the language makes an error.
class Evaluator {
 public:
  /// The arrays among `inputs` have shapes that broadcast, or else one length, which is not zero.
  Evaluator(const std::vector<Argument>& inputs, const FormulaOptions& options,
            MathsLibrary library);

  void run(const Statement& statement);
  [[nodiscard]] Column evaluate(const Tree& tree) const { return evaluate(tree, scope_); }
  /// An assigned name, or with an empty name the last statement, as it leaves the formula.
  [[nodiscard]] Column output(const std::string& name) const;

 private:
  struct Function;
  struct Scope {
    std::map<std::string, std::shared_ptr<const Column>> values;
    std::map<std::string, std::shared_ptr<const Function>> functions;
  };
  struct Function {
    Statement definition;
    Scope scope;
  };

  void define(const std::string& name, Column column);
  [[nodiscard]] Column evaluate(const Tree& tree, const Scope& scope) const;
  [[nodiscard]] Column reduction(const Tree& tree, const Scope& scope) const;
  [[nodiscard]] Column call(const std::string& name, std::vector<Column> arguments) const;
  [[nodiscard]] Column power(const Operation& operation, std::vector<Column> arguments) const;
  [[nodiscard]] Column signed_power(const Operation& operation,
                                    std::vector<Column> arguments) const;
  [[nodiscard]] Column compute(const Operation& operation, std::vector<Column> arguments) const;
  [[nodiscard]] Column compute_as(const Operation& operation, const Signature& signature,
                                  std::vector<Column> arguments) const;

  Scope scope_;
  std::optional<DType> dtype_;
  MathsLibrary library_;
};

/// `column` in another type. A weak integer must fit; a typed one wraps.
Column convert(DType type, Column column);

}  // namespace cuexpr::conformance
