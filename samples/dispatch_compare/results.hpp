// What the two experiments measure.
#pragma once

#include <cuexpr/dtype.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace compare {

enum class Strategy : std::uint8_t {
  Functor,
  Jit,
  Specialised,
  Switch,
  Pointers,
  Virtual,
  Textbook
};

inline constexpr std::array all_strategies{
    Strategy::Functor,  Strategy::Jit,     Strategy::Specialised, Strategy::Switch,
    Strategy::Pointers, Strategy::Virtual, Strategy::Textbook};

constexpr std::string_view name_of(Strategy strategy) {
  constexpr std::array names{"functor",  "jit",     "specialised", "switch",
                             "pointers", "virtual", "textbook"};
  return names[static_cast<std::size_t>(strategy)];
}

struct Timing {
  Strategy strategy{};
  double milliseconds = 0;
  double setup_milliseconds = 0;  ///< From the formula's text to a first result on a few rows.
  int registers = 0;
};

/// One formula in one type, under each strategy that can run it.
struct Comparison {
  std::string name;
  cuexpr::DType dtype{};
  std::size_t rows = 0;
  std::size_t bytes = 0;        ///< Read and written.
  std::vector<Timing> timings;  ///< The first is the baseline.

  [[nodiscard]] Strategy baseline() const { return timings.front().strategy; }
  [[nodiscard]] double ratio(const Timing& timing) const {
    return timing.milliseconds / timings.front().milliseconds;
  }
};

/// One strategy on rows that each have their own formula.
struct Divergence {
  Strategy strategy{};
  int formulas = 0;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  int registers = 0;
  double sorted_milliseconds = 0;
  double shuffled_milliseconds = 0;
};

struct Results {
  std::string gpu;
  std::vector<Comparison> comparisons;
  std::vector<Divergence> divergences;
};

}  // namespace compare
