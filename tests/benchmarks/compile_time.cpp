// The time to parse and to compile, which needs no GPU.
#include <cuexpr/cuexpr.hpp>

#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

#include "suite.hpp"
#include "timing.hpp"

namespace {

/// Every term has a constant of its own, so that nothing is shared or folded.
std::string long_sum(int operations) {
  std::string text = "a";
  for (int term = 0; term < operations / 2; ++term) text += fmt::format("+{}.5*b", term);
  return text;
}

/// Statements that use values from anywhere before them, so that thousands are live and spill.
std::string tangle(int operations) {
  std::minstd_rand random{1};  // NOLINT(bugprone-random-generator-seed): the same text each run
  std::string text = "v0 = a*b";
  for (int index = 1; index < operations; ++index) {
    text += fmt::format("\nv{} = v{} {} v{}", index, index - 1, "+*-"[index % 3], random() % index);
  }
  return text;
}

void measure(const std::string& name, const std::string& text, int repeats) {
  // With no rows, a call compiles and then has nothing to do.
  std::vector<float> none;
  const cuexpr::Inputs inputs{{"a", none}, {"b", none}, {"c", none}, {"d", none}};
  const double parse =
      suite::host_seconds(repeats, [&](int) { const cuexpr::Formula formula{text}; });
  const double both =
      suite::host_seconds(repeats, [&](int) { cuexpr::Formula{text}.evaluate(inputs, none); });
  fmt::print("{:28} {:12.1f} {:20.1f}\n", name, 1e6 * parse, 1e6 * both);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  fmt::print("{:28} {:>12} {:>20}\n", "formula", "parse us", "parse and compile us");
  for (const suite::Case& test : suite::cases()) measure(test.name, test.formula, 1001);
  for (const int operations : {10'000, 100'000, 1'000'000}) {
    measure(fmt::format("sum, {} operations", operations), long_sum(operations), 5);
  }
  for (const int operations : {10'000, 100'000}) {
    measure(fmt::format("tangle, {} operations", operations), tangle(operations), 5);
  }
}
