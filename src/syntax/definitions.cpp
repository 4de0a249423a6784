#include "syntax/definitions.hpp"

#include <algorithm>
#include <cassert>
#include <limits>
#include <numbers>
#include <string>

#include "syntax/parse/tree.hpp"

namespace cuexpr::syntax {
namespace {

std::vector<std::string> split_parameters(std::string_view text) {
  std::vector<std::string> names(1);
  for (const char letter : text) {
    if (letter == ',') names.emplace_back();
    if (letter != ',' && letter != ' ' && letter != '=') names.back() += letter;
  }
  return names;
}

Expression read_own(std::string_view text) {
  using Limits = std::numeric_limits<double>;
  Tree tree = parse(text);
  tree.is_own = true;
  resolve(tree,
          {{"pi", std::numbers::pi}, {"inf", Limits::infinity()}, {"nan", Limits::quiet_NaN()}},
          {});
  return inline_functions(tree);
}

template <std::string_view detail::Operation::* Column>
const Definition& parsed_once(detail::Op op) {
  static constinit Definitions<detail::op_count> parsed;
  const detail::Operation& row = detail::operation(op);
  return parsed.get(static_cast<std::size_t>(op), row.parameters, row.*Column);
}

}  // namespace

Definition::Definition(std::string_view names, std::string_view text) : expression(read_own(text)) {
  const std::vector<std::string> own = split_parameters(names);
  for (const FreeName& name : expression.names) {
    const auto found = std::ranges::find(own, name.name);
    assert(found != own.end() || name.name == "f");
    parameters.push_back(found != own.end() ? static_cast<int>(found - own.begin()) : own_value);
  }

  if (own.size() == 1 && text != "0") slopes[0] = expression.result;
  for (std::size_t place = 0; place < std::min(own.size(), slopes.size()); ++place) {
    const auto found =
        std::ranges::find(expression.assignments, "by_" + own[place], &Assignment::name);
    if (found != expression.assignments.end()) slopes[place] = found->value;
  }
}

const Definition& slope_of(detail::Op op) { return parsed_once<&detail::Operation::slope>(op); }
const Definition& meaning_of(detail::Op op) { return parsed_once<&detail::Operation::meaning>(op); }

}  // namespace cuexpr::syntax
