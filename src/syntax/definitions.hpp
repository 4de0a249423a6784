// The library's own formulas, parsed: slopes, and the meanings of shorthands, of forms and of the
// functions of complex numbers.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "support/per_process.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::syntax {

struct Definition {
  /// What `parameter_of` gives for `f`, the function's own value.
  static constexpr int own_value = -1;

  /// `names` are the parameters', with commas between them.
  Definition(std::string_view names, std::string_view text);

  Expression expression;
  /// For each of the expression's names, the place of the parameter that it stands for.
  std::vector<int> parameters{};
  /// The term of the slope by each parameter, or nothing where the function changes only in steps.
  std::array<std::optional<TermId>, 3> slopes{};

  [[nodiscard]] int parameter_of(const Term& name) const { return parameters[name.operands[0]]; }

  /// Works the formula out in values of any kind, which `literal(scalar)` and
  /// `apply(op, operands)` make.
  template <class Value, class Literal, class Apply>
  Value evaluate(std::span<const Value> arguments, const Literal& literal,
                 const Apply& apply) const {
    std::vector<Value> values;
    values.reserve(expression.terms.size());
    for (const Term& term : expression.terms) {
      if (term.kind == Term::Kind::Name) {
        values.push_back(arguments[parameter_of(term)]);
      } else if (term.kind == Term::Kind::Literal) {
        values.push_back(literal(expression.literals[term.operands[0]]));
      } else {
        std::array<Value, 3> operands{};
        std::size_t count = 0;
        for (const TermId operand : term.inputs()) operands[count++] = values[operand];
        values.push_back(apply(term.op, std::span<const Value>{operands.data(), count}));
      }
    }
    return values[expression.result];
  }
};

/// Some definitions, each of which is parsed when it is first asked for.
template <std::size_t Count>
class Definitions {
 public:
  const Definition& get(std::size_t index, std::string_view parameters, std::string_view text) {
    return Parsed::in(parsed_[index], [=] { return Definition{parameters, text}; });
  }

 private:
  using Parsed = support::MadeInProcess<Definition>;

  std::array<std::atomic<Parsed*>, Count> parsed_{};
};

/// The operation's row must have such a formula.
const Definition& slope_of(detail::Op op);
const Definition& meaning_of(detail::Op op);

}  // namespace cuexpr::syntax
