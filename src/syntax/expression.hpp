// What the syntax layer hands to the compiler: a formula with its names resolved and its own
// functions inlined, but no types yet.
#pragma once

#include <cuexpr/detail/operations.hpp>
#include <cuexpr/options.hpp>
#include <cuexpr/scalar.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/diagnostics.hpp"

namespace cuexpr::syntax {

using TermId = std::uint32_t;

struct Term {
  enum class Kind : std::uint8_t { Literal, Name, Operation };

  Kind kind = Kind::Literal;
  detail::Op op{};
  /// Earlier terms, as many as the operation takes. For a literal or a name, the first is an index
  /// into Expression's `literals` or `names`.
  std::array<TermId, 3> operands{};
  /// The number, the name, the operator, or the called function's name.
  Span span;
};

/// A name that no statement and no entry of the `constants` option gives a value.
struct FreeName {
  std::string name;
  Span first_use;
  /// The value of a built-in constant, used when the caller gives no input of this name.
  std::optional<Scalar> builtin;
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
};

/// Parses `text`, or throws an Error with the position of its first fault.
Expression read_expression(std::string_view text, const Constants& constants,
                           FunctionSet functions = {});

}  // namespace cuexpr::syntax
