// Each limit of docs/language.md from both sides, from the text to the result.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/capped.hpp"
#include "api/values.hpp"
#include "support/repeat.hpp"

namespace cuexpr::testing {
namespace {

/// Other threads' stacks and heaps would count against the cap.
const CallOptions alone{.device = Device::Cpu, .threads = 1};

constexpr std::size_t million = 1'000'000;
constexpr std::string_view too_many_operations =
    "the formula exceeds the limit of 1,000,000 operations";

/// The formula's value where the array `x` is 1, or what stops it.
std::string outcome(const std::string& text) {
  return capped([&] {
    const Doubles x(3, 1.0);
    Doubles result(x.size());
    Formula{text}.evaluate({{"x", x}}, result, alone);
    return result.back();
  });
}

/// Calls of f0, f1 and so on whose costs add up to `total`, where that of fN is `cost(N)`.
template <class Cost>
std::string calls_costing(std::size_t total, const Cost& cost) {
  std::string text;
  for (int level = 30; level >= 0; --level) {
    for (; cost(level) <= total; total -= cost(level)) text += fmt::format("x = f{}(x)\n", level);
  }
  REQUIRE(total == 0);
  return text;
}

TEST_CASE("16 MiB of text") {
  constexpr std::size_t most = std::size_t{16} << 20U;
  const auto check_filled = [](const std::string& start, std::string_view filler,
                               const std::string& end) {
    CAPTURE(filler);
    std::string text = start + repeat(filler, (most - start.size() - end.size()) / filler.size());
    text += end;
    text.resize(most, ' ');
    CHECK(outcome(text) == "2");
    CHECK(outcome(text + ' ') == "the formula's text exceeds the limit of 16 MiB");
  };
  check_filled("x+x #", "θ", "");
  check_filled("", "\n", "x+x");
  check_filled("", "v=x;", "v+x");
  check_filled("", "v=1;", "v+x");
  check_filled("", "f(v)=v;", "f(x)+x");
  check_filled("x+1.", "0", "");
  check_filled("v", "v", "=x+x");
}

TEST_CASE("a million operations") {
  const auto check_both_sides = [](const std::string& text, const std::string& value) {
    INFO(text.substr(0, 40));
    CHECK(outcome(text) == value);
    CHECK(outcome(text + "+x") == too_many_operations);
  };
  check_both_sides(repeat("x+", million) + "x", "1000001");
  check_both_sides(repeat("{1}*x+", million / 2) + "x", "125000250001");
  check_both_sides(repeat("x^", million) + "x", "1");
  check_both_sides(repeat("x?x:", million) + "x", "1");
  check_both_sides("max(" + repeat("x,", million) + "x)", "1");
  check_both_sides(repeat("x=x+1;", million) + "x", "1000001");
  // A reduction counts as 12.
  check_both_sides(repeat("-", million - 12 - 1) + "x+sum(x)", "2");
  check_both_sides(repeat("sum(x+{0})+", million / 14) + repeat("x+", million % 14) + "x",
                   "7653045927");
}

TEST_CASE("values live at once have no limit") {
  constexpr std::size_t count = million / 4;
  CHECK(outcome(repeat("v{0}=x+{0};", count) + "t=" + repeat("v{0}+", count) + "x>0;" +
                repeat("v{0}*t+", count - 1) + "x") == "31249875001");
}

TEST_CASE("functions that double the operations at each level") {
  const std::string nested = "f0(v) = v+1\n" + repeat("f{1}(v) = f{0}(f{0}(v))\n", 1000);
  const std::string full =
      nested + calls_costing(million, [](int level) { return std::size_t{1} << level; });
  CHECK(outcome(full) == "1000001");
  CHECK(outcome(full + "f0(x)") == too_many_operations);
  CHECK(outcome(nested + "f1000(x)") == too_many_operations);

  const std::string forked = "f0(v) = v\n" + repeat("f{1}(v) = f{0}(v) + f{0}(v)\n", 1000);
  CHECK(outcome(forked + "f19(x)") == "524288");
  CHECK(outcome(forked + "f20(x)") == too_many_operations);
  CHECK(outcome(forked + "f1000(x)") == too_many_operations);
  // A name shares its value, so doubling that costs one operation a level.
  CHECK(outcome(repeat("x = x + x\n", 1000) + "x / 2.0^1000") == "1");
}

TEST_CASE("functions that double the calls at each level") {
  const std::string full =
      "f0(v) = v\n" + repeat("f{1}(v) = f{0}(f{0}(v))\n", 30) +
      calls_costing(16 * million, [](int level) { return (std::size_t{4} << level) - 2; });
  CHECK(outcome(full) == "1");
  CHECK(outcome(full + "f0(x)") ==
        "inlining the formula's functions exceeds the limit of 16,000,000 calls and arguments");
}

TEST_CASE("derivatives that double the formula at each level") {
  constexpr auto too_many =
      "with its derivatives, the formula exceeds the limit of 1,000,000 operations";
  const auto derivative = [](std::size_t order) {
    return "v = exp(x-1)*exp(x-1)\n" + repeat("v = diff(v, x)\n", order) +
           fmt::format("v / 2.0^{}", order);
  };
  std::size_t order = 5;
  std::string last;
  while (order < 100 && (last = outcome(derivative(order))) == "1") ++order;
  CHECK(order > 8);
  CHECK(last == too_many);
  CHECK(outcome(derivative(1000)) == too_many);
  CHECK(outcome(repeat("diff(", 999) + "exp(x)*sin(x)" + repeat(", x)", 999)) == too_many);
}

TEST_CASE("operations under diff times their names") {
  const auto by_each_name = [](std::size_t operations) {
    return repeat("p{0} = x\n", 1000) + "v = " + repeat("-", operations) + "x\n" +
           repeat("diff(v, p{0}) + ", 1000) + "x";
  };
  CHECK(outcome(by_each_name(63'990)) == "1");
  CHECK(outcome(by_each_name(64'010)) ==
        "the operations under 'diff' times the names that they are differentiated by exceed the "
        "limit of 64,000,000");
}

TEST_CASE("operations times passes") {
  constexpr auto too_many =
      "the formula's operations times its passes exceed the limit of 16,000,000";
  // A maximum that is broadcast takes two passes, one of which computes all of `v` again.
  const auto in_100_passes = [](std::size_t operations) {
    return "v = " + repeat("x*", operations) + "x; m = 1\n" + repeat("m = max(v*m)\n", 50) + "v*m";
  };
  CHECK(outcome(in_100_passes(158'000)) == "1");
  CHECK(outcome(in_100_passes(160'000)) == too_many);
  CHECK(outcome(repeat("m = max(x*m)\n", 1630).insert(0, "m = 1\n")) == "1");
  CHECK(outcome(repeat("m = max(x*m)\n", 1635).insert(0, "m = 1\n")) == too_many);
}

TEST_CASE("1,000 levels of nesting") {
  for (const char* opener : {"(", "abs(", "(x*", "if(x, x, ", "(x ? x : ", "f(", "max(", "diff("}) {
    INFO(std::string{opener});
    const bool differentiates = opener == std::string_view{"diff("};
    const auto nested = [&](std::size_t depth) {
      return "f(v) = v*x; y = exp(x-1)\n" + repeat(opener, depth) + "y" +
             repeat(differentiates ? ", x)" : ")", depth);
    };
    CHECK(outcome(nested(1000)) == "1");
    for (const std::size_t depth : {std::size_t{1001}, million}) {
      CHECK(outcome(nested(depth)) ==
            "the nesting of brackets and calls exceeds the limit of 1,000");
    }
  }
}

TEST_CASE("4,096 inputs and outputs") {
  const auto call = [](std::size_t input_count, std::size_t output_count) {
    return capped([&] {
      constexpr std::size_t rows = 100;
      const Doubles ones(input_count * rows, 1.0);
      Doubles results(output_count * rows);
      Inputs inputs;
      Outputs outputs;
      for (std::size_t index = 0; index < input_count; ++index) {
        inputs.emplace_back(fmt::format("x{}", index), std::span{&ones[index * rows], rows});
      }
      for (std::size_t index = 0; index < output_count; ++index) {
        outputs.emplace_back(fmt::format("y{}", index), std::span{&results[index * rows], rows});
      }
      const Formula formula{"total = " + repeat("x{0} + ", input_count) + "0\n" +
                            repeat("y{0} = total - {0}\n", output_count)};
      formula.evaluate(inputs, outputs, alone);
      return std::reduce(results.begin(), results.end()) / rows;
    });
  };
  CHECK(call(4096, 4096) == std::to_string(4096 * 4097 / 2));
  CHECK(call(4097, 1) == "the formula exceeds the limit of 4,096 inputs");
  CHECK(call(1, 4097) == "there are 4097 outputs, and the limit is 4096");
}

/// `text` of two arrays of ones, each of which repeats one element.
std::string outcome(const char* text, const Shape& x, const Shape& y) {
  return capped([&] {
    const bool one = true;
    const auto ones = [&](const Shape& shape) {
      return ArrayView{&one, shape, Place::Host, Strides(shape.size())};
    };
    double result = 0;
    Formula{text}.evaluate({{"x", ones(x)}, {"y", ones(y)}}, {&result, {}, Place::Host}, alone);
    return result;
  });
}

TEST_CASE("32 dimensions") {
  Shape x(32, 1);
  Shape y(32, 1);
  for (std::size_t axis = 0; axis < 32; axis += 4) x[axis] = y[axis + 3] = 2;
  CHECK(outcome("sum(sum(x*y, axis=31) + sum(x*y, axis=-1))", x, y) == "131072");
  y.push_back(1);
  CHECK(outcome("sum(x*y)", x, y) == "an array has 33 dimensions, and the limit is 32");
}

TEST_CASE("counts of elements have 64 bits") {
  CHECK(outcome("sum(x*y)", {65'537, 1}, {65'536}) == "4295032832");
  const auto result_shape = [](std::int64_t lines, std::int64_t columns) {
    return capped([&] {
      const bool one = true;
      return Formula{"x*y"}
          .result({{"x", {&one, {lines, 1}, Place::Host, {0, 0}}},
                   {"y", {&one, {columns}, Place::Host, {0}}}})
          .shape;
    });
  };
  CHECK(result_shape((1LL << 30) - 1, (1LL << 30) + 1) == "[1073741823, 1073741825]");
  for (const std::string& refusal :
       {result_shape(1LL << 30, 1LL << 30), outcome("sum(x*y)", {1LL << 40, 1}, {1LL << 40})}) {
    CHECK_MESSAGE(refusal.find("more elements than can be counted") != std::string::npos, refusal);
  }
}

TEST_CASE("the order of jn and yn") {
  for (const char* function : {"jn", "yn"}) {
    for (const char* sign : {"", "-"}) {
      const auto at = [&](const char* order) {
        return outcome(fmt::format("{}({}{}, 1000*x)", function, sign, order));
      };
      const double expected = (function[0] == 'j' ? ::jn : ::yn)(1000, 1000);
      for (const char* order : {"1000", "1000*x"}) {
        CHECK(std::stod(at(order)) == doctest::Approx(expected).epsilon(1e-12));
      }
      CHECK(
          at("1001") ==
          fmt::format("the order of jn and yn is limited to 1000 either way, but is {}1001", sign));
      for (const char* order : {"1001*x", "2e9*x", "1e300*x"}) CHECK(at(order) == "nan");
    }
  }
}

}  // namespace
}  // namespace cuexpr::testing
