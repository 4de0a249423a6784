// What the syntax layer hands to the compiler: a formula with its names resolved and its own
// functions inlined, but no types yet.
#pragma once

#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/options.hpp>
#include <cuexpr/scalar.hpp>

#include <array>
#include <compare>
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
  Variance,
  NanVariance,
  Min,
  Max,
  NanMin,
  NanMax,
  ArgMin,
  ArgMax,
};

/// These have no value for an empty array.
constexpr bool is_extreme(Reducer reducer) { return reducer >= Reducer::Min; }

constexpr bool is_position(Reducer reducer) { return reducer >= Reducer::ArgMin; }

constexpr bool is_variance(Reducer reducer) {
  return reducer == Reducer::Variance || reducer == Reducer::NanVariance;
}

/// The axes that a reduction runs along, as they were written. With none, it runs along all.
struct Along {
  std::uint32_t from_first = 0;  ///< Bit n stands for the axis n.
  std::uint32_t from_last = 0;   ///< Bit n stands for the axis -1-n.
  bool keepdims = false;
  std::uint32_t named = 0;  ///< Bit n stands for the nth of the Expression's `dimensions`.

  auto operator<=>(const Along&) const = default;

  [[nodiscard]] bool has_axes() const { return (from_first | from_last | named) != 0; }
  /// Those that are given by number.
  [[nodiscard]] std::vector<int> axes() const;
  /// The same axes, for a result that broadcasts against the operand.
  [[nodiscard]] Along aligned() const { return {from_first, from_last, has_axes(), named}; }
};

struct Term {
  enum class Kind : std::uint8_t {
    Literal,
    Name,
    Operation,
    Reduction,  ///< Folds its operand, to a value that only an Outcome can read.
    /// Of the Reduction that is its first operand. For a mean or a variance the second is the
    /// count, and the third is 1 more than the index of the literal `ddof`, or 0. With `Op::Sqrt`
    /// for its `op`, it is the root of a variance.
    Outcome,
    Length,       ///< How many elements a reduction would fold into one, by its operand's shape.
    Alias,        ///< Its operand's value, under a name that a derivative is taken by.
    WithoutAxes,  ///< Its operand's value, which a derivative of a reduction needs to be a scalar.
    /// Part of a Reduction or a Length, as the 64-bit cell that holds it. The second operand gives
    /// the shape, and the third is the part's index.
    Cell,
    /// A Reduction that other calls have folded. Its cells are inputs, on which the first operand
    /// depends, and the third is the index of the first one's name. The second is the reduced
    /// value, of which only the type matters.
    Merged,
    /// Its first operand, which is missing where the second is true. Only a Reduction or an output
    /// reads it.
    Masked,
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

  [[nodiscard]] bool is(detail::Op which) const { return kind == Kind::Operation && op == which; }
  [[nodiscard]] bool is_shift() const { return is(detail::Op::Roll) || is(detail::Op::IsInside); }
  [[nodiscard, gnu::always_inline]] std::span<const TermId> inputs() const {
    int count = kind == Kind::Outcome || kind == Kind::Cell || kind == Kind::Masked ? 2 : 1;
    if (kind <= Kind::Operation) count = kind == Kind::Operation ? detail::operation(op).arity : 0;
    return {operands.data(), static_cast<std::size_t>(count)};
  }
};

/// Of a name that stands for an input as it is looked up in, and so has no value for each row.
struct TableUse {
  std::uint32_t owner = 0;  ///< The name that the user wrote.
  /// A name without a term. Its integer has the first length in its low half, and the second, or 1,
  /// in its high half.
  std::uint32_t lengths = 0;
  bool is_searched = false;  ///< Whether it must rise.
};

/// A name that no statement and no entry of the `constants` option gives a value.
struct FreeName {
  std::string name;
  Span first_use;
  /// The value of a built-in constant, used when the caller gives no input of this name.
  std::optional<Scalar> builtin;
  /// Whether it is `e`, and is written only as in `e^x`, which leaves no doubt about its meaning.
  bool is_exponential_base = false;
  std::optional<std::uint32_t> mask_of{};  ///< The name whose mask this one stands for.
  std::optional<std::uint32_t> imaginary_of{};
  std::optional<TableUse> table{};

  /// Whether the library has added it.
  [[nodiscard]] bool is_own() const { return name.find('`') != std::string::npos; }
};

struct Assignment {
  std::string name;
  TermId value = 0;  ///< Of the name's last assignment.
};

struct Expression {
  std::vector<Term> terms;
  std::vector<Scalar> literals;
  std::vector<FreeName> names;            ///< In order of first use, with one term each.
  std::vector<Assignment> assignments;    ///< In order of first assignment.
  TermId result = 0;                      ///< The last statement's value.
  std::uint32_t reductions = 0;           ///< How many are called.
  std::vector<std::string> dimensions{};  ///< The names that follow an `axis=`.
  /// Whether no further input can be given a mask, since it has its flags or has been cut.
  bool are_masks_settled = false;
  /// Set once complex values have been split into parts, to the term of a literal 0.
  std::optional<TermId> zero{};

  /// The name by which a caller gives the values of this one.
  [[nodiscard]] const FreeName& source_of(std::uint32_t name) const {
    const FreeName& own = names[name];
    return own.table ? names[own.table->owner] : names[own.imaginary_of.value_or(name)];
  }
  [[nodiscard]] bool has(detail::Op op) const;
  /// The same, with no terms.
  [[nodiscard]] Expression without_terms() const;
  [[nodiscard]] std::vector<std::string_view> dimensions_of(Along along) const;
  /// Whether an output's term has a flag that is not simply false.
  [[nodiscard]] bool may_be_missing(TermId output) const {
    if (terms[output].kind != Term::Kind::Masked) return false;
    const Term& flag = terms[terms[output].operands[1]];
    return flag.kind != Term::Kind::Literal || number_of(flag) != 0;
  }

  /// The value of a Literal term, rounded if it is a large integer.
  [[nodiscard]] double number_of(const Term& literal) const {
    return number_at(literal.operands[0]);
  }
  /// What an Outcome term takes from its count.
  [[nodiscard]] double ddof_of(const Term& outcome) const {
    return outcome.operands[2] == 0 ? 0 : number_at(outcome.operands[2] - 1);
  }
  [[nodiscard]] double number_at(TermId literal) const { return literals[literal].real(); }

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

/// Adds the terms of `coalesce(first, second)`.
TermId add_coalesce(Expression& expression, TermId first, TermId second, Span span);

/// Parses `text`, or throws an Error with the position of its first fault.
Expression read_expression(std::string_view text, const Constants& constants,
                           FunctionSet functions = {});

}  // namespace cuexpr::syntax
