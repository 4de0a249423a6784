// What the syntax layer hands to the compiler: a formula with its names resolved and its own
// functions inlined, but no types yet.
#pragma once

#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/options.hpp>
#include <cuexpr/scalar.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syntax/diagnostics.hpp"

namespace cuexpr::syntax {

using TermId = std::uint32_t;

/// What the reductions of the language are made of.
enum class Reducer : std::uint8_t {
  Sum,
  NanSum,
  Mean,
  NanMean,
  Count,  ///< Of the elements that are not zero.
  Product,
  Min,
  Max,
  NanMin,
  NanMax,
  UnconvertedMin,  ///< These two ignore the option `dtype`.
  UnconvertedMax,
};

/// These have no value for an empty array.
constexpr bool is_extreme(Reducer reducer) { return reducer >= Reducer::Min; }

/// A reduction's keywords.
struct Along {
  std::optional<std::int8_t> axis;
  bool keepdims = false;
};

struct Term {
  enum class Kind : std::uint8_t {
    Literal,
    Name,
    Operation,
    Reduction,    ///< Folds its operand, to a value that only an Outcome can read.
    Outcome,      ///< Of the Reduction that is its first operand. A mean's count is the second.
    Length,       ///< How many of its operand's elements a reduction would fold into one.
    Position,     ///< Each element's place among those. These two use only the operand's shape.
    Alias,        ///< Its operand's value, under a name that a derivative is taken by.
    WithoutAxes,  ///< Its operand's value, which a derivative of a reduction needs to be a scalar.
    /// Part of a Reduction or a Length, as the 64-bit cell that holds it. The second operand gives
    /// the shape, and the third is the part's index.
    Cell,
    /// A Reduction that other calls have folded. Its cells are inputs, on which the first operand
    /// depends, and the third is the index of the first one's name. The second is the reduced
    /// value, of which only the type matters.
    Merged,
  };

  Kind kind = Kind::Literal;
  detail::Op op{};
  /// Earlier terms. For a literal or a name, the first is an index into Expression's `literals` or
  /// `names`.
  std::array<TermId, 3> operands{};
  /// The number, the name, the operator, or the called function's name.
  Span span;
  Reducer reducer{};
  Along along{};

  [[nodiscard]] std::span<const TermId> inputs() const {
    int count = kind == Kind::Outcome || kind == Kind::Cell ? 2 : 1;
    if (kind <= Kind::Operation) count = kind == Kind::Operation ? detail::operation(op).arity : 0;
    return {operands.data(), static_cast<std::size_t>(count)};
  }
};

/// A name that no statement and no entry of the `constants` option gives a value.
struct FreeName {
  std::string name;
  Span first_use;
  /// The value of a built-in constant, used when the caller gives no input of this name.
  std::optional<Scalar> builtin;
  /// Whether it is `e`, and is written only as in `e^x`, which leaves no doubt about its meaning.
  bool is_exponential_base = false;
};

struct Assignment {
  std::string name;
  TermId value = 0;  ///< Of the name's last assignment.
};

struct Expression {
  std::vector<Term> terms;
  std::vector<Scalar> literals;
  std::vector<FreeName> names;          ///< In order of first use, with one term each.
  std::vector<Assignment> assignments;  ///< In order of first assignment.
  TermId result = 0;                    ///< The last statement's value.
  std::uint32_t reductions = 0;         ///< How many are called.

  /// The value of a Literal term, rounded if it is a large integer.
  [[nodiscard]] double number_of(const Term& literal) const {
    return std::visit([](auto number) { return static_cast<double>(number); },
                      literals[literal.operands[0]].value());
  }

  TermId add(const Term& term) {
    terms.push_back(term);
    return static_cast<TermId>(terms.size() - 1);
  }
  TermId add_literal(Scalar value, Span span) {
    literals.push_back(value);
    return add({Term::Kind::Literal, {}, {static_cast<TermId>(literals.size() - 1)}, span});
  }
  /// A further free name. One with a backtick in it differs from every name in a formula.
  TermId add_name(std::string name) {
    names.push_back({std::move(name), {}, std::nullopt});
    return add({Term::Kind::Name, {}, {static_cast<TermId>(names.size() - 1)}, {}});
  }
};

/// Parses `text`, or throws an Error with the position of its first fault.
Expression read_expression(std::string_view text, const Constants& constants,
                           FunctionSet functions = {});

}  // namespace cuexpr::syntax
