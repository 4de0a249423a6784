// Every operator and function over arrays of every type, on edge values.
#include <doctest/doctest.h>
#include <cuexpr/functions.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "conformance/harness/check.hpp"
#include "conformance/harness/failures.hpp"
#include "conformance/harness/values.hpp"
#include "conformance/reference/reductions.hpp"

namespace cuexpr::conformance {
namespace {

using Texts = std::vector<std::string>;

/// Every spelling of every operation that takes this many arguments.
Texts every_call(const Texts& arguments) {
  Texts calls;
  for (const Operation* operation : all_operations()) {
    if (operation->arity != arguments.size()) continue;
    for (const std::string& name : operation->names) calls.push_back(write_call(name, arguments));
  }
  return calls;
}

/// Checks `expressions` over the arrays that `make_inputs` gives for each type: as they are, and
/// under each value of the dtype option.
void check_in_every_type(const Texts& expressions,
                         const std::function<std::vector<Argument>(DType)>& make_inputs) {
  for_each_backend([&](const Backend& backend) {
    std::size_t index = 0;
    for (const DType type : all_types) {
      Job setting{.inputs = make_inputs(type)};
      if (is_in_shard(index++)) check_each(backend, setting, expressions);
      // The option changes types and not operations, so a spread of the rows will do.
      for (Argument& input : setting.inputs) {
        const std::vector<Number> values = input.values;
        if (values.size() < 500) continue;
        input.values.clear();
        for (std::size_t row = 0; row < values.size(); row += 11)
          input.values.push_back(values[row]);
      }
      for (const DType option : {DType::Float32, DType::Float64}) {
        setting.options.dtype = option;
        if (backend.takes(index++)) check_each(backend, setting, expressions);
      }
    }
  });
}

Argument edges(const char* name, DType type) {
  return Argument::array(name, type, edge_values(type));
}

/// Few enough that all triples of them make a short array.
Argument few_edges(const char* name, DType type) {
  std::vector<Number> values{0, 1, -1, 3, lowest(type), highest(type)};
  if (is_float(type)) {
    values.insert(values.end(),
                  {-0.0L, 0.3L, 1 + epsilon(type), infinity, -infinity, not_a_number});
  }
  for (Number& value : values) value = convert(type, value);
  return Argument::array(name, type, values);
}

TEST_SUITE("operations") {
  TEST_CASE("the reference knows every built-in function") {
    // These are spelt out in others, and the Python tests compare them with NumPy and SymPy.
    // clang-format off
    const Texts composite{"diff", "coalesce", "shift", "roll", "interp", "uniform", "normal",
                          "complex", "real", "imag", "conj", "angle", "sinc", "factorial", "frac",
                          "Piecewise", "merge", "dsign", "acot", "asec", "acsc", "acoth", "asech", "acsch"};
    // clang-format on
    for (const FunctionInfo& function : builtin_functions()) {
      if (std::ranges::count(reduction_names, function.name) != 0) continue;
      if (std::ranges::count(composite, function.name) != 0) continue;
      Texts names = function.aliases;
      names.push_back(function.name);
      for (const std::string& name : names) {
        const auto has_name = [&](const Operation* operation) {
          return std::ranges::count(operation->names, name) != 0;
        };
        CHECK_MESSAGE(std::ranges::any_of(all_operations(), has_name), name);
      }
    }
  }

  TEST_CASE("operations of one argument") {
    Texts expressions = every_call({"x"});
    expressions.emplace_back("x");
    check_in_every_type(expressions, [](DType type) {
      Random random{base_seed()};
      Argument x = edges("x", type);
      for (const Number value : random_values(random, type, 300, 0.4)) x.values.push_back(value);
      return std::vector{x};
    });
  }

  TEST_CASE("operations of two arguments") {
    check_in_every_type(every_call({"x", "y"}), [](DType type) {
      return combinations({edges("x", type), edges("y", type)});
    });
  }

  TEST_CASE("operations of one value with itself") {
    check_in_every_type(every_call({"x", "x"}),
                        [](DType type) { return std::vector{edges("x", type)}; });
  }

  TEST_CASE("operations of three arguments") {
    Texts expressions = every_call({"x", "y", "z"});
    expressions.insert(expressions.end(), {"min(x, y, z)", "max(x, y, z, x)", "x ? y : z",
                                           "y if x else z", "x < y <= z", "x != y > z", "x*y + z"});
    check_in_every_type(expressions, [](DType type) {
      return combinations({few_edges("x", type), few_edges("y", type), few_edges("z", type)});
    });
  }

  TEST_CASE("rewrites that would not hold for every input") {
    const Texts expressions{"-(-x)",
                            "-(x - y)",
                            "x + (-y)",
                            "x - (-y)",
                            "(-x) * (-y)",
                            "(x + y) - y",
                            "(x * y) / y",
                            "(x + 1) + 2",
                            "x * 3 * 5",
                            "x / 3",
                            "1 / (1 / x)",
                            "(x^2)^0.5",
                            "sqrt(x)^2",
                            "abs(-x)",
                            "abs(x * x)",
                            "not (x < y)",
                            "not not x",
                            "x < y ? x : y",
                            "x > y ? x : y",
                            "x > 0 ? x : -x",
                            "x ? y : y",
                            "(x < y) * x",
                            "max(x, y) - max(y, x)",
                            "int32(int64(x))",
                            "float64(float32(x))",
                            "int64(float64(x))"};
    check_in_every_type(expressions, [](DType type) {
      return combinations({few_edges("x", type), few_edges("y", type)});
    });
  }

  TEST_CASE("Bessel functions of negative, high and bad orders") {
    const std::vector<Number> orders{-1001, -1000, -3, -2, -1, 0, 1, 2, 5, 40, 128, 1000, 1001};
    const std::vector<Number> places{-30,  -1.5, 0,  0.125, 1,    4.5,
                                     7.75, 12,   60, 300,   2000, infinity};
    for_each_backend([&](const Backend& backend) {
      for (const DType type : {DType::Float32, DType::Float64}) {
        const Job setting{.inputs = combinations({Argument::array("n", DType::Int16, orders),
                                                  Argument::array("x", type, places)})};
        check_each(backend, setting, {"jn(n, x)", "yn(n, x)", "jn(1000, x)", "yn(-1001, x)"});
      }
    });
  }

  TEST_CASE("yn near 0 overflows from the second order on") {
    const std::vector<Number> orders{-3, -2, 0, 1, 2, 3};
    for_each_backend([&](const Backend& backend) {
      for (const DType type : {DType::Float32, DType::Float64}) {
        // A subnormal whose y1 is finite, and places either side of where y2 overflows.
        const Number least = smallest_normal(type);
        const std::vector<Number> places{least / 4, -least / 4, std::sqrt(least) / 8,
                                         std::sqrt(least) * 8};
        const Job setting{.inputs = combinations({Argument::array("n", DType::Int16, orders),
                                                  Argument::array("x", type, places)})};
        check_each(backend, setting, {"yn(n, x)", "yn(2, x)", "yn(1, x)"});
      }
    });
  }

  TEST_CASE("the sign of a stored NaN can be read") {
    for_each_backend([](const Backend& backend) {
      for (const DType type : {DType::Float32, DType::Float64}) {
        const Job job{.formula = "copysign(2, x) + signbit(x)",
                      .inputs = {Argument::array("x", type, {not_a_number, -not_a_number})}};
        compare_rows(job, "", run(backend, job).front(), {Range::exactly(2), Range::exactly(-1)},
                     "NumPy");
      }
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
