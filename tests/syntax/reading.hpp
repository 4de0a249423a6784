// Reads formulas into forms that tables can state.
#pragma once

#include <cuexpr/error.hpp>
#include <cuexpr/options.hpp>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "syntax/expression.hpp"

namespace cuexpr::syntax::testing {

/// `term` as an s-expression, such as `(Add x 1)`. A double has a point or an exponent, and a
/// uint64 ends with `u`.
std::string print(const Expression& expression, TermId term);

/// The error that reading `formula` throws, if any.
std::optional<Error> error_of(std::string_view formula);

struct Reading {
  std::string_view formula;
  std::string_view result;  ///< As `print` gives it.
};
void check_readings(std::initializer_list<Reading> readings, const Constants& constants = {});

struct Refusal {
  std::string_view formula;
  std::string_view text;  ///< Part of the message or the hint; the excerpt does not count.
  std::size_t line;
  std::size_t column;
};
void check_refusals(ErrorKind kind, std::initializer_list<Refusal> refusals);

template <ErrorKind Kind>
void check_refusals(std::initializer_list<Refusal> refusals) {
  check_refusals(Kind, refusals);
}

}  // namespace cuexpr::syntax::testing
