#include "syntax/definitions.hpp"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <numbers>
#include <string>

#include "support/per_process.hpp"

namespace cuexpr::syntax {
namespace {

using Parsed = support::MadeInProcess<Definition>;

std::vector<std::string> parameters_of(detail::Op op) {
  std::vector<std::string> names(1);
  for (const char letter : detail::operation(op).parameters) {
    if (letter == ',') names.emplace_back();
    if (letter != ',' && letter != ' ') names.back() += letter;
  }
  return names;
}

Definition read_definition(detail::Op op, std::string_view text) {
  Definition definition{read_expression(text, {{"pi", std::numbers::pi}})};
  const Expression& expression = definition.expression;
  const std::vector<std::string> parameters = parameters_of(op);
  for (const FreeName& name : expression.names) {
    const auto found = std::ranges::find(parameters, name.name);
    assert(found != parameters.end() || name.name == "f");
    definition.parameters.push_back(found != parameters.end()
                                        ? static_cast<int>(found - parameters.begin())
                                        : Definition::own_value);
  }

  if (parameters.size() == 1 && text != "0") definition.slopes[0] = expression.result;
  for (std::size_t place = 0; place < parameters.size(); ++place) {
    const auto found =
        std::ranges::find(expression.assignments, "by_" + parameters[place], &Assignment::name);
    if (found != expression.assignments.end()) definition.slopes[place] = found->value;
  }
  return definition;
}

template <std::string_view detail::Operation::* Column>
const Definition& parsed_once(detail::Op op) {
  static constinit std::array<std::atomic<Parsed*>, detail::op_count> parsed{};
  return Parsed::in(parsed[static_cast<std::size_t>(op)],
                    [op] { return read_definition(op, detail::operation(op).*Column); });
}

}  // namespace

const Definition& slope_of(detail::Op op) { return parsed_once<&detail::Operation::slope>(op); }
const Definition& meaning_of(detail::Op op) { return parsed_once<&detail::Operation::meaning>(op); }

}  // namespace cuexpr::syntax
