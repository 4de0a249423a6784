// Shapes and reductions as a caller sees them, with values and types that NumPy gives.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <cuexpr/cuexpr.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "refusal.hpp"

namespace cuexpr::testing {
namespace {

using enum DType;
using Floats = std::vector<float>;

struct Matrix {
  Floats values{1, 5, 3, 4, 2, 6};
  Floats out = Floats(6, 7);

  ArrayView view(const Shape& shape, const Strides& strides = {}) {
    return {values.data(), shape, Place::Host, strides};
  }
  ArrayView out_view(std::size_t start, const Shape& shape, const Strides& strides = {}) {
    return {&out[start], shape, Place::Host, strides};
  }

  void gives(const std::string& text, const Shape& shape, const Floats& expected) {
    CAPTURE(text);
    const Formula formula{text};
    const Inputs inputs{{"x", view({2, 3})}};
    REQUIRE(formula.result(inputs).shape == shape);
    Floats got(expected.size(), -1);
    formula.evaluate(inputs, ArrayView{got.data(), shape, Place::Host});
    CHECK(got == expected);
  }
};

TEST_CASE_FIXTURE(Matrix, "reductions take an axis and keep dimensions") {
  gives("sum(x)", {}, {21});
  gives("sum(x, keepdims=true)", {1, 1}, {21});
  gives("sum(x, axis=0)", {3}, {5, 7, 9});
  gives("prod(x, axis=-1)", {2}, {15, 48});
  gives("mean(x, axis=1, keepdims=True)", {2, 1}, {3, 4});
  gives("var(x, axis=-2, keepdims=false)", {3}, {2.25, 2.25, 2.25});
  gives("std(x, axis=0)", {3}, {1.5, 1.5, 1.5});
  gives("argmax(x)", {}, {5});
  gives("argmin(x, axis=1)", {2}, {0, 1});
  gives("all(x > 1, axis=1)", {2}, {0, 1});
  gives("x - max(x, axis=1, keepdims=true)", {2, 3}, {-4, 0, -2, -2, -4, 0});
  gives("min(x, 3)", {2, 3}, {1, 3, 3, 3, 2, 3});
  gives("x * sum(2)", {2, 3}, {2, 10, 6, 8, 4, 12});
  gives("sum(v) = 2*v; sum(x)", {2, 3}, {2, 10, 6, 8, 4, 12});
}

TEST_CASE("reductions have NumPy's types, widened") {
  struct Row {
    DType input, sum, mean, max;
  };
  const std::uint64_t element = 0;
  for (const Row& row :
       {Row{Bool, Int64, Float64, Bool}, Row{Int8, Int64, Float64, Int64},
        Row{Int32, Int64, Float64, Int32}, Row{UInt8, UInt64, Float64, Int64},
        Row{UInt64, UInt64, Float64, UInt64}, Row{Float16, Float32, Float32, Float32},
        Row{Float64, Float64, Float64, Float64}}) {
    CAPTURE(name_of(row.input));
    const auto type_of = [&](const char* text, const FormulaOptions& options = {}) {
      return Formula{text, options}.result({{"x", {&element, row.input, {1}, Place::Host}}}).dtype;
    };
    CHECK(type_of("sum(x)") == row.sum);
    CHECK(type_of("mean(x)") == row.mean);
    CHECK(type_of("max(x)") == row.max);
    CHECK(type_of("sum(x)", {.dtype = Float32}) == Float32);
    CHECK(type_of("argmax(x)", {.dtype = Float32}) == Int64);
    CHECK(type_of("any(x)", {.dtype = Float32}) == Bool);
  }
}

TEST_CASE_FIXTURE(Matrix, "result broadcasts the inputs' shapes") {
  const Formula formula{"x + y"};
  const auto shape_of = [&](const Shape& x, const Shape& y) {
    return formula.result({{"x", view(x)}, {"y", view(y)}}).shape;
  };
  CHECK(shape_of({2, 1}, {3}) == Shape{2, 3});
  CHECK(shape_of({}, {1, 1}) == Shape{1, 1});
  CHECK(shape_of({0, 1}, {1, 3}) == Shape{0, 3});
  check_refused(ErrorKind::Shape, {"'x'", "'y'"}, [&] { shape_of({0}, {3}); });
}

TEST_CASE_FIXTURE(Matrix, "shapes that don't go together are refused, and nothing is written") {
  const auto refuses = [&](const std::string& text, const Shape& shape, const Shape& out_shape,
                           std::initializer_list<std::string_view> words) {
    CAPTURE(text);
    check_refused(ErrorKind::Shape, words, [&] {
      Formula{text}.evaluate({{"x", view(shape)}, {"y", view({2})}}, out_view(0, out_shape));
    });
    CHECK(out == Floats(6, 7));
  };
  refuses("x + y", {2, 3}, {2, 3}, {"'x'", "'y'", "(2, 3)", "(2,)"});
  refuses("sum(x + y)", {2, 3}, {}, {"'x'", "'y'"});
  refuses("x - mean(x, axis=1)", {2, 3}, {2, 3}, {"'x'", "(2, 3)", "(2,)"});
  refuses("x", {2, 3}, {3}, {"output", "(3,)"});
  refuses("x", {2, 3}, {1, 3}, {"output", "(1, 3)"});
  refuses("x", {1, 3}, {3}, {"output", "(3,)"});
  refuses("sum(x, axis=0)", {2, 3}, {2}, {"output", "(2,)"});
  refuses("sum(x, axis=2)", {2, 3}, {2}, {"axis"});
  refuses("sum(x, axis=-3)", {2, 3}, {2}, {"axis"});
  for (const char* name : {"min", "max", "argmin", "argmax", "nanmin", "nanmax"}) {
    refuses(fmt::format("{}(x)", name), {3, 0}, {}, {"empty"});
    refuses(fmt::format("y + {}(x, axis=0)", name), {0, 2}, {2}, {"empty"});
  }
}

TEST_CASE("a broadcast with more elements than can be counted is refused") {
  const float one = 1;
  const auto along = [&](const Shape& shape) {
    return ArrayView{&one, shape, Place::Host, {0, 0}};
  };
  const Inputs inputs{{"x", along({1LL << 40, 1})}, {"y", along({1, 1LL << 40})}};
  float sum = 0;
  CHECK_THROWS_AS(Formula{"sum(x + y)"}.evaluate(inputs, {&sum, {}, Place::Host}), Error);
}

TEST_CASE_FIXTURE(Matrix, "outputs may be interleaved, but may not overlap") {
  const Formula formula{"p = x; q = -x"};
  const Inputs inputs{{"x", view({2})}};
  const auto refuses = [&](const Outputs& outputs) {
    check_refused(ErrorKind::Argument, {"'p'"}, [&] { formula.evaluate(inputs, outputs); });
    CHECK(out == Floats(6, 7));
  };
  refuses({{"p", out_view(0, {2}, {0})}});
  refuses({{"p", out_view(0, {2}, {2})}});
  refuses({{"p", out_view(0, {2, 2}, {4, 4})}});
  refuses({{"p", out_view(0, {2})}, {"q", out_view(1, {2})}});
  refuses({{"p", out_view(0, {2}, {12})}, {"q", out_view(5, {2}, {-8})}});

  formula.evaluate(inputs, {{"p", out_view(0, {2}, {12})}, {"q", out_view(5, {2}, {-12})}});
  CHECK(out == Floats{1, 7, -5, 5, 7, -1});
  formula.evaluate(inputs, {{"p", out_view(0, {1, 2}, {0, 4})}});
  CHECK(out == Floats{1, 5, -5, 5, 7, -1});
}

TEST_CASE_FIXTURE(Matrix, "an output in one pass may overwrite what another pass reads") {
  Formula{"total = sum(x); twice = 2*x + total"}.evaluate({{"x", values}},
                                                          {{"total", view({})}, {"twice", out}});
  CHECK(values == Floats{21, 5, 3, 4, 2, 6});
  CHECK(out == Floats{23, 31, 27, 29, 25, 33});

  // The scalar is an element of the array that is overwritten.
  Formula{"p = x - k; q = sum(x) + k"}.evaluate({{"x", values}, {"k", view({})}},
                                                {{"p", values}, {"q", out_view(0, {})}});
  CHECK(values == Floats{0, -16, -18, -17, -19, -15});
  CHECK(out[0] == 62);
}

TEST_CASE_FIXTURE(Matrix, "explain describes a formula with reductions") {
  const std::string text = Formula{"x - sum(x*y, axis=1, keepdims=true)"}.explain(
      {{"x", view({2, 3})}, {"y", view({3})}});
  CAPTURE(text);
  for (const char* word : {"'x'", "'y'", "Multiply", "Subtract"}) {
    CHECK(text.find(word) != std::string::npos);
  }
}

}  // namespace
}  // namespace cuexpr::testing
