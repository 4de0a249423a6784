#include <cuexpr/cuexpr.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "backend/cpu/instruction_set.hpp"

namespace cuexpr {
namespace {

using Values = std::vector<double>;

Values random_values(std::int64_t count) {
  std::mt19937_64 random{static_cast<std::uint64_t>(count)};
  Values values(count);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution{-1.0, 1.0}(random); });
  return values;
}

Values computed(const std::string& text, const Inputs& inputs, int threads) {
  const Formula formula{text};
  const Shape shape = formula.result(inputs).shape;
  Values results(std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{}));
  formula.evaluate(inputs, ArrayView{results.data(), shape, Place::Host},
                   {.device = Device::Cpu, .threads = threads});
  return results;
}

double pairwise_sum(const double* values, std::int64_t stride, std::int64_t count) {
  if (count == 1) return *values;
  const auto half = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(count - 1));
  return pairwise_sum(values, stride, half) +
         pairwise_sum(values + half * stride, stride, count - half);
}

const Shape tables[] = {{1, 300'001}, {100'003, 3}, {9001, 32}, {5003, 37},
                        {7, 50'021},  {601, 1103},  {512, 1024}};

TEST_CASE("the setting caps the instruction set") {
  const char* const setting = std::getenv("CUEXPR_INSTRUCTION_SET");
  const std::string cap = setting != nullptr ? setting : "";
  auto expected = cpu::InstructionSet::Baseline;
#ifdef __x86_64__
  if (cap != "baseline" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool is_wider = cap != "avx2" && __builtin_cpu_supports("avx512dq");
    expected = is_wider ? cpu::InstructionSet::Avx512 : cpu::InstructionSet::Avx2;
  }
#endif
  CHECK(cpu::instruction_set() == expected);
}

TEST_CASE("sums follow the pairwise tree on any number of threads") {
  for (const Shape& shape : tables) {
    const std::int64_t lines = shape[0];
    const std::int64_t columns = shape[1];
    const Values x = random_values(lines * columns);
    Values down(columns);
    Values across(lines);
    for (std::int64_t at = 0; at < columns; ++at) down[at] = pairwise_sum(&x[at], columns, lines);
    for (std::int64_t at = 0; at < lines; ++at)
      across[at] = pairwise_sum(&x[at * columns], 1, columns);
    const Inputs inputs{{"x", ArrayView{x.data(), shape, Place::Host}}};
    for (const int threads : {1, 2, 5}) {
      INFO(lines, " by ", columns, " on ", threads);
      CHECK(computed("sum(x)", inputs, threads) ==
            Values{pairwise_sum(x.data(), 1, std::ssize(x))});
      CHECK(computed("sum(x, axis=0)", inputs, threads) == down);
      CHECK(computed("sum(x, axis=1)", inputs, threads) == across);
    }
  }
}

TEST_CASE("broadcast and transposed arrays meet the right rows on any number of threads") {
  for (const Shape& shape : tables) {
    const std::int64_t lines = shape[0];
    const std::int64_t columns = shape[1];
    const Values x = random_values(lines * columns);
    Values expected(x.size());
    for (std::int64_t row = 0; row < std::ssize(x); ++row) {
      const std::int64_t line = row / columns;
      const std::int64_t column = row % columns;
      expected[row] = x[row] * x[column] - x[line] + x[column * lines + line];
    }
    const Inputs inputs{{"x", ArrayView{x.data(), shape, Place::Host}},
                        {"row", ArrayView{x.data(), {columns}, Place::Host}},
                        {"column", ArrayView{x.data(), {lines, 1}, Place::Host}},
                        {"transposed", ArrayView{x.data(), shape, Place::Host, {8, 8 * lines}}}};
    for (const int threads : {1, 3}) {
      INFO(lines, " by ", columns, " on ", threads);
      CHECK(computed("x*row - column + transposed", inputs, threads) == expected);
    }
  }
}

TEST_CASE("maths functions give the same bits on any number of threads") {
  const Values x = random_values(200'003);
  const std::string formula = "sin(100*x) + exp(x) * j0(x) + sum(tanh(x))";
  const Values alone = computed(formula, {{"x", x}}, 1);
  for (const int threads : {2, 7}) CHECK(computed(formula, {{"x", x}}, threads) == alone);
}

TEST_CASE("two arrays can swap their values in place") {
  const Values first = random_values(4096);
  const Values second(first.rbegin(), first.rend());
  Values a = first;
  Values b = second;
  Formula{"new_a = b; new_b = a"}.evaluate(
      {{"a", a}, {"b", b}}, Outputs{{"new_a", a}, {"new_b", b}}, {.device = Device::Cpu});
  CHECK(a == second);
  CHECK(b == first);
}

TEST_CASE("an output too large for the caches is written whole, and nothing beside it") {
  const Values x = random_values(4'400'001);
  Values padded(x.size() + 2, 7.0);
  Formula{"-x"}.evaluate({{"x", x}}, ArrayView{&padded[1], {std::ssize(x)}, Place::Host},
                         {.device = Device::Cpu, .threads = 3});
  CHECK(std::equal(x.begin(), x.end(), &padded[1], [](double a, double b) { return a == -b; }));
  CHECK(padded.front() == 7.0);
  CHECK(padded.back() == 7.0);
}

TEST_CASE("cancelling stops every thread, long before the end of its piece") {
  const double one = 1;
  const ArrayView endless{&one, {std::int64_t{1} << 50}, Place::Host, {0}};
  const std::thread::id caller = std::this_thread::get_id();
  const auto until_begun = [&](double done) {
    CHECK(std::this_thread::get_id() == caller);
    return done == 0;
  };
  double total = 0;
  CHECK_THROWS_WITH(Formula{"sum(sin(x))"}.evaluate(
                        {{"x", endless}}, ArrayView{&total, {}, Place::Host},
                        {.device = Device::Cpu, .threads = 3, .progress = until_begun}),
                    doctest::Contains("cancelled"));
}

}  // namespace
}  // namespace cuexpr
