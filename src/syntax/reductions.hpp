// The reductions that formulas can call, and the terms that each is made of.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "syntax/expression.hpp"

namespace cuexpr::syntax {

/// What a reduction takes, beside its operand and `keepdims`.
enum class Takes : std::uint8_t { OneAxis, Axes, AxesAndDdof };

struct ReductionFunction {
  std::string_view name;
  std::string_view summary;
  /// Adds the function's terms for the operand `x`, and returns the one with its value.
  TermId (*expand)(class ReductionBuilder& builder, TermId x);
  Takes takes = Takes::Axes;
};

/// No reduction adds more terms than this.
inline constexpr std::uint32_t most_terms_in_reduction = 12;

std::span<const ReductionFunction> reduction_functions();

/// An index into those. `min` and `max` are reductions when they have one argument.
std::optional<std::uint32_t> find_reduction(std::string_view name);

/// Adds reductions to an expression. Those that have parts in common, as mean and std do, share
/// them.
class ReductionTerms {
 public:
  explicit ReductionTerms(Expression& expression) : expression_(expression) {}

  /// `ddof` is as an Outcome term has it. A mean takes one too, for the derivative of a variance.
  TermId add_call(std::uint32_t function, TermId x, Along along, Span span, TermId ddof = 0);

 private:
  friend class ReductionBuilder;
  using Key = std::tuple<Term::Kind, detail::Op, std::array<TermId, 3>, Reducer, Along>;

  TermId share(const Term& term);

  Expression& expression_;
  std::map<Key, TermId> added_;
};

}  // namespace cuexpr::syntax
