// The reductions that formulas can call, and the terms that each is made of.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "syntax/expression.hpp"

namespace cuexpr::syntax {

struct ReductionFunction {
  std::string_view name;
  std::string_view summary;
  /// Adds the function's terms for the operand `x`, and returns the one with its value.
  TermId (*expand)(class ReductionBuilder& builder, TermId x);
};

/// No reduction adds more terms than this.
inline constexpr std::uint32_t most_terms_in_reduction = 12;

std::span<const ReductionFunction> reduction_functions();

/// An index into those. `min` and `max` are reductions when they have one argument.
std::optional<std::uint32_t> find_reduction(std::string_view name);

TermId add_reduction(Expression& expression, std::uint32_t function, TermId x, Along along,
                     Span span);

}  // namespace cuexpr::syntax
