#include "syntax/reading.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <variant>

namespace cuexpr::syntax::testing {
namespace {

std::string print(const Scalar& scalar) {
  const Scalar::Value& value = scalar.value();
  std::string text = std::visit([](auto number) { return fmt::to_string(number); }, value);
  if (std::holds_alternative<std::uint64_t>(value)) return text + "u";
  const bool looks_whole = text.find_first_not_of("0123456789") == std::string::npos;
  return std::holds_alternative<double>(value) && looks_whole ? text + ".0" : text;
}

}  // namespace

std::string print(const Expression& expression, TermId term) {
  const auto& [kind, op, operands, span, reducer, along] = expression.terms.at(term);
  if (kind == Term::Kind::Literal) return print(expression.literals.at(operands[0]));
  if (kind == Term::Kind::Name) return expression.names.at(operands[0]).name;

  if (kind == Term::Kind::Outcome) return print(expression, operands[0]);
  if (kind != Term::Kind::Operation) {
    return fmt::format(
        "(Reduce{}{} {})",
        along.has_axes() ? fmt::format(" axis={}", fmt::join(along.axes(), ",")) : "",
        along.keepdims ? " keepdims" : "", print(expression, operands[0]));
  }

  const detail::Operation& operation = detail::operation(op);
  std::string text = fmt::format("({}", operation.label);
  for (const TermId operand : std::span{operands}.first(operation.arity)) {
    REQUIRE(operand < term);
    text += " " + print(expression, operand);
  }
  return text + ")";
}

std::optional<Error> error_of(std::string_view formula) {
  try {
    read_expression(formula, {});
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

void check_readings(std::initializer_list<Reading> readings, const Constants& constants) {
  for (const Reading& reading : readings) {
    INFO(std::string{reading.formula});
    const Expression expression = read_expression(reading.formula, constants);
    CHECK(print(expression, expression.result) == std::string{reading.result});
  }
}

void check_refusals(ErrorKind kind, std::initializer_list<Refusal> refusals) {
  for (const Refusal& refusal : refusals) {
    INFO(std::string{refusal.formula});
    const std::optional<Error> error = error_of(refusal.formula);
    CHECK(error.has_value());
    if (!error) continue;
    INFO(std::string{error->what()});
    CHECK(error->kind() == kind);
    CHECK((error->message() + "; " + error->hint()).find(refusal.text) != std::string::npos);
    CHECK(error->line() == refusal.line);
    CHECK(error->column() == refusal.column);
  }
}

}  // namespace cuexpr::syntax::testing
