// Random formulas of x0 to x3, like those that symbolic regression tries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace suite {

/// Trees of depth 6 at most, with 41 nodes on average, leaves included.
class RandomTrees {
 public:
  explicit RandomTrees(std::uint64_t seed) : engine_(seed) {}

  std::vector<std::string> make(std::size_t count) {
    std::vector<std::string> formulas(count);
    for (std::string& formula : formulas) grow(formula, 0);
    return formulas;
  }

  /// In all that have been made.
  [[nodiscard]] std::size_t nodes() const { return nodes_; }

 private:
  bool chance(unsigned percent) { return engine_() % 100 < percent; }

  void grow(std::string& text, int depth) {  // NOLINT(misc-no-recursion): six levels
    constexpr int most_depth = 6;
    constexpr std::array functions{"sin(", "cos(", "tanh("};
    constexpr std::array operators{'+', '+', '-', '-', '*', '*', '/'};
    ++nodes_;
    if (depth == most_depth || (depth > 0 && chance(15))) {
      text += chance(70) ? 'x' + std::to_string(engine_() % 4)
                         : std::to_string(0.1 + static_cast<double>(engine_() % 1900) / 1000);
      return;
    }
    const bool is_call = chance(20);
    text += is_call ? functions.at(engine_() % functions.size()) : "(";
    grow(text, depth + 1);
    if (!is_call) {
      text += operators.at(engine_() % operators.size());
      grow(text, depth + 1);
    }
    text += ')';
  }

  std::mt19937_64 engine_;
  std::size_t nodes_ = 0;
};

}  // namespace suite
