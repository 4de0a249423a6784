// Random formulas for the divergence experiment, in a language small enough to read at a glance.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace compare {

/// IEEE 754 fixes the result of each of these, so a CPU gives the same bits as a GPU.
enum class Code : std::uint8_t {
  Variable,
  Constant,
  Negate,
  Square,
  Root,  ///< Of the absolute value.
  Add,
  Subtract,
  Multiply,
  Divide,
};

struct alignas(8) Step {
  Code code{};
  std::uint8_t variable = 0;
  float constant = 0;
};

inline constexpr int variable_count = 4;
inline constexpr int binary_steps = 12;
inline constexpr int unary_steps = 3;
inline constexpr int formula_length = 2 * binary_steps + 1 + unary_steps;

/// Binary operations nest no deeper than this. That bounds the value stack, and keeps the virtual
/// calls well within the default 1 KiB of device stack.
inline constexpr int deepest_nesting = 5;

struct RowFormulas {
  std::vector<Step> steps;         ///< In postfix order, `formula_length` for each formula.
  std::vector<std::string> texts;  ///< The same formulas for cuexpr, in a, b, c and d.
};

/// Every formula has the same operations, in a tree of its own, so that all cost about the same.
RowFormulas random_formulas(int count, unsigned seed);

}  // namespace compare
