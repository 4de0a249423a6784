#include "row_formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

namespace compare {
namespace {

class Generator {
 public:
  Generator(unsigned seed, std::vector<Step>& steps) : random_(seed), steps_(steps) {}

  /// Appends a formula's steps, and returns its text.
  std::string formula() {
    std::ranges::shuffle(binary_, random_);
    std::ranges::shuffle(unary_, random_);
    used_ = 0;
    return tree(binary_steps, deepest_nesting);
  }

 private:
  int between(int low, int high) { return std::uniform_int_distribution{low, high}(random_); }

  std::string variable() {
    // Never the same twice running, which would give a - a and then NaN in every row.
    variable_ = (variable_ + between(1, variable_count - 1)) % variable_count;
    steps_.push_back({.code = Code::Variable, .variable = static_cast<std::uint8_t>(variable_)});
    return {static_cast<char>('a' + variable_)};
  }

  std::string constant() {
    const float value = static_cast<float>(2 * between(1, 15) + 1) / 16;  // exact as text too
    steps_.push_back({.code = Code::Constant, .constant = value});
    return fmt::format("{}", value);
  }

  std::string tree(int operations, int levels) {
    if (operations == 0) return variable();
    const int most_below = std::min(operations - 1, (1 << (levels - 1)) - 1);
    const int on_left = between(operations - 1 - most_below, most_below);
    const int on_right = operations - 1 - on_left;
    const std::string left = tree(on_left, levels - 1);
    // With constants only on the right, no subtree is one that cuexpr would fold in float64.
    const std::string right =
        on_right == 0 && between(0, 2) == 0 ? constant() : tree(on_right, levels - 1);

    const Code binary = binary_[used_];
    const Code unary = unary_[used_];
    ++used_;
    steps_.push_back({.code = binary});
    const char symbol = "+-*/"[static_cast<int>(binary) - static_cast<int>(Code::Add)];
    std::string text = fmt::format("({} {} {})", left, symbol, right);
    if (unary == no_operation) return text;
    steps_.push_back({.code = unary});
    if (unary == Code::Negate) return fmt::format("(-{})", text);
    if (unary == Code::Square) return fmt::format("square{}", text);
    return fmt::format("sqrt(abs{})", text);
  }

  static constexpr Code no_operation{};

  std::mt19937 random_;
  std::vector<Step>& steps_;
  std::array<Code, binary_steps> binary_{Code::Add,      Code::Add,      Code::Add,
                                         Code::Add,      Code::Subtract, Code::Subtract,
                                         Code::Subtract, Code::Multiply, Code::Multiply,
                                         Code::Multiply, Code::Multiply, Code::Divide};
  /// What follows each binary operation.
  std::array<Code, binary_steps> unary_{Code::Negate, Code::Square, Code::Root};
  std::size_t used_ = 0;
  int variable_ = 0;
};

}  // namespace

RowFormulas random_formulas(int count, unsigned seed) {
  RowFormulas formulas;
  Generator generator{seed, formulas.steps};
  for (int index = 0; index < count; ++index) formulas.texts.push_back(generator.formula());
  return formulas;
}

}  // namespace compare
