// Reductions against the reference, bit for bit.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "conformance/harness/array_generator.hpp"
#include "conformance/harness/generator.hpp"
#include "conformance/harness/values.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

using enum DType;

/// Every reduction of `x` that has a value, as the outputs of one formula.
void add_every_reduction(ArrayJob& job, const Axes& axes, bool empty_axis = false) {
  for (const std::string_view name : reduction_names) {
    const Reduction reduction{.name = name, .axes = axes};
    if ((empty_axis && reduction.picks()) || (axes.size() > 1 && reduction.is_index())) continue;
    job.formula += fmt::format("the_{} = {}\n", name, to_text(reduction, "x"));
    job.add_output(fmt::format("the_{}", name));
  }
}

Axes axes_or_none(Random& random, const Shape& shape) {
  return random.below(shape.size() + 1) == 0 ? Axes{} : random_axes(random, shape);
}

/// Values whose product neither overflows to infinity nor wraps to zero.
std::vector<Number> factors(Random& random, DType type) {
  std::vector<Number> values(4099);
  for (Number& value : values) {
    value = is_float(type) ? convert(type, std::exp(random.between(-0.2, 0.2)))
                           : wrap(type, random.bits() | 1U);
  }
  return values;
}

/// Sums of these round differently in any other order, even when they are float32.
std::vector<Number> terms_of_all_sizes(Random& random, DType type, std::size_t count) {
  std::vector<Number> values(count);
  for (Number& value : values) {
    const auto exponent = static_cast<int>(random.below(60));
    value = convert(type, std::ldexp(random.between(-1, 1), exponent - 30));
  }
  return values;
}

TEST_SUITE("reductions") {
  TEST_CASE("every reduction of every type") {
    // The number of kinds of values shares no factor with the number of types.
    check_jobs(6 * all_types.size(), Placement::Device, [](ArrayJob& job, std::size_t index) {
      Random& random = job.random();
      const DType type = all_types.at((index + 11) % all_types.size());
      const Shape shape = random_shape(random, 20, 6000);
      const std::array<std::vector<Number>, 3> choices{
          random_values(random, type, 4099, 0), factors(random, type),
          random_values(random, type, 4099, random.chance(0.5) ? 0.02 : 0.9)};
      job.add_input("x", type, shape, choices.at(index % choices.size()));
      add_every_reduction(job, axes_or_none(random, shape));
      if (index >= 5 * all_types.size()) job.options.dtype = index % 2 == 0 ? Float32 : Float64;
    });
  }

  TEST_CASE("ties, signed zeros, infinities and NaN") {
    const std::vector<std::vector<Number>> palettes{{not_a_number, 1, 2},
                                                    {not_a_number},
                                                    {-0.0L},
                                                    {0.0L, -0.0L},
                                                    {-infinity},
                                                    {infinity},
                                                    {infinity, -infinity},
                                                    {not_a_number, -infinity},
                                                    {not_a_number, infinity, 0}};
    check_jobs(4 * palettes.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      const std::array<Shape, 4> shapes{{{300, 3}, {2, 700}, {5, 70}, {1500}}};
      const Shape& shape = shapes.at(index % shapes.size());
      std::vector<Number> values(count_of(shape));
      for (Number& value : values) value = job.random().pick(palettes[index % palettes.size()]);
      job.add_input("x", job.random().chance(0.5) ? Float32 : Float64, shape, values);
      add_every_reduction(job, index % 2 == 0 ? Axes{index % 4 == 0 ? 1 : 0} : Axes{});
    });
  }

  TEST_CASE("arrays that are empty, or have one element") {
    struct Case {
      Shape shape;
      Axes axes;
      bool empty_axis;
    };
    const std::vector<Case> cases{
        {{0, 70}, {0}, true}, {{0}, {}, true},       {{70, 0}, {1}, true},  {{3, 0, 2}, {1}, true},
        {{3, 0}, {}, true},   {{0, 3}, {1}, false},  {{3, 0}, {0}, false},  {{}, {}, false},
        {{1}, {0}, false},    {{70, 1}, {1}, false}, {{1, 70}, {-2}, false}};
    check_jobs(2 * cases.size(), Placement::Mixed, [&](ArrayJob& job, std::size_t index) {
      const Case& test = cases[index / 2];
      job.add_input("x", index % 2 == 0 ? Float32 : Int16, test.shape, {3, 0, -2});
      add_every_reduction(job, test.axes, test.empty_axis);
    });
  }

  TEST_CASE("sums keep their order at every length and layout") {
    check_jobs(scaled(120), Placement::Device, [](ArrayJob& job, std::size_t index) {
      Random& random = job.random();
      const DType type = index % 2 == 0 ? Float32 : Float64;
      const Shape shape = random_shape(random, 1, 40'000);
      job.add_input("x", type, shape, terms_of_all_sizes(random, type, count_of(shape)));
      // Rounding to float32 would hide the order.
      job.formula = to_text({.name = "sum", .axes = axes_or_none(random, shape)}, "float64(x)");
      job.add_output("");
    });
  }

  TEST_CASE("the least and the greatest go back to an output of the input's type") {
    check_jobs(all_types.size(), Placement::Device, [](ArrayJob& job, std::size_t index) {
      const DType type = all_types.at(index);
      job.add_input("x", type, {40, 3}, random_values(job.random(), type, 120, 0.5));
      job.formula = "low = min(x, axis=1); high = max(x, axis=1)";
      job.add_output("low", type);
      job.add_output("high", type);
    });
  }

  TEST_CASE("reductions in statements and in the user's functions") {
    const std::vector<std::string> formulas{
        "(x - mean(x)) / std(x)",
        "centred(v) = v - mean(v, axis=-1, keepdims=true); centred(x) * centred(y)",
        "norm(v) = sqrt(sum(v*v, axis=0)); x / norm(x) + norm(y)",
        "m = max(x); m = m + min(x); sum(x > m, keepdims=true, axis=1) + k",
        "sum(sum(x, axis=0) * y) / sum(x, keepdims=false)",
        "sum(x*k, axis=0) + sum(x, axis=1, keepdims=true)",
        "min(min(x, 0)) + max(x, y, 1)",
        "any(x > 4.99) ? argmax(x) : -1",
        "sum(y + 0*x) + sum(y)",
        "sum = sum(x); sum * mean(sum)"};
    check_jobs(formulas.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      job.formula = formulas[index];
      job.scalars = {Argument::scalar("k", 1.5)};
      job.add_input("x", Float32, {67, 130}, random_values(job.random(), Float32, 4099, 0));
      job.add_input("y", Float32, {130}, random_values(job.random(), Float32, 130, 0));
      job.add_output("");
    });
  }

  TEST_CASE("random nested reductions") {
    check_jobs(scaled(120), Placement::Device, [](ArrayJob& job, std::size_t /*index*/) {
      fill_with_reductions(job, random_shape(job.random(), 0, 12'000));
    });
  }

  TEST_CASE("random nested reductions of host and device arrays") {
    check_jobs(scaled(24), Placement::Mixed, [](ArrayJob& job, std::size_t index) {
      const std::size_t least = index % 2 == 0 ? 100'000 : 0;
      fill_with_reductions(job, random_shape(job.random(), least, 3000 + (2 * least)));
    });
  }

  TEST_CASE("reductions of spilling formulas with many inputs") {
    check_jobs(scaled(7), Placement::Device, [](ArrayJob& job, std::size_t index) {
      const Job flat = large_formula(base_seed() + index, Family::Exact, 40, 9 + (5 * (index % 7)));
      const Shape shape = random_shape(job.random(), 600, 2500);
      fill_from(job, flat, shape, 0);
      const Axes axes = axes_or_none(job.random(), shape);
      job.formula += fmt::format("p = {}; q = {}", to_text({.name = "sum", .axes = axes}, "total2"),
                                 to_text({.name = "max", .axes = axes}, "total1"));
      job.add_output("p");
      job.add_output("q");
    });
  }

  TEST_CASE("more reductions than a pass has slots") {
    check_jobs(3, Placement::Device, [](ArrayJob& job, std::size_t index) {
      job.add_input("x", Float64, {37, 70}, random_values(job.random(), Float64, 4099, 0));
      const std::array axes{Axes{}, Axes{0}, Axes{1}};
      job.formula = "0";
      for (int term = 1; term <= 40; ++term) {
        const Reduction reduction{.name = term % 3 == 0 ? "max" : "sum", .axes = axes.at(index)};
        job.formula += " + " + to_text(reduction, fmt::format("x / {}", term));
      }
      job.add_output("");
    });
  }

  TEST_CASE("outputs that overlap what is reduced") {
    check_jobs(scaled(50), Placement::Mixed, [](ArrayJob& job, std::size_t index) {
      const std::size_t least = index % 10 == 9 ? 80'000 : 1;
      fill_with_overlaps(job, random_shape(job.random(), least, least + 8000), true);
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
