// Calls that cannot be carried out say why, and write nothing.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "refusal.hpp"

namespace cuexpr::testing {
namespace {

using ErrorKind::Argument, ErrorKind::Limit, ErrorKind::Name, ErrorKind::Value;
using Floats = std::vector<float>;

struct Arrays {
  Floats x{1, 2, 3, 4};
  std::vector<std::int32_t> n{1, 2, 3, 4};
  Floats out{7, 7, 7, 7};

  void refuses(const std::string& text, const Inputs& inputs, ErrorKind kind,
               std::initializer_list<std::string_view> words) {
    check_refused(kind, words, [&] { Formula{text}.evaluate(inputs, out); });
    CHECK(out == Floats{7, 7, 7, 7});
  }
};

TEST_CASE_FIXTURE(Arrays, "missing inputs are all named, with a near miss") {
  refuses("speed*x + bias", {{"x", x}, {"Speed", x}}, Name,
          {"'speed', 'bias'", "did you mean 'Speed'?"});
  refuses("x", {{"x", x}, {"x", x}}, Argument, {"'x' is given twice"});
}

TEST_CASE_FIXTURE(Arrays, "shape and type errors name the inputs") {
  refuses("x+y", {{"x", x}, {"y", std::span{x}.first(3)}}, ErrorKind::Shape,
          {"'x'", "'y'", "(3,)", "(4,)"});
  refuses("x", {{"x", {x.data(), {2, 2}, Place::Host}}}, ErrorKind::Shape,
          {"the output", "(2, 2)"});
  refuses("(x+1) & n", {{"x", x}, {"n", n}}, ErrorKind::Type,
          {"'&'", "'x': float32", "'n': int32"});
  check_refused(ErrorKind::Type, {"'x': float32", "int32", "cast"},
                [&] { Formula{"2*x"}.evaluate({{"x", x}}, n); });
}

TEST_CASE_FIXTURE(Arrays, "a result that is signed only by widening can go to an unsigned output") {
  std::vector<std::uint8_t> pixels{1, 2, 3, 255};
  Formula{"p+1"}.evaluate({{"p", pixels}}, pixels);
  CHECK(pixels == std::vector<std::uint8_t>{2, 3, 4, 0});
  Formula{"q = p; m = n"}.evaluate({{"p", pixels}, {"n", n}}, {{"q", pixels}, {"m", n}});
  check_refused(ErrorKind::Type, {"uint8", "uint64(...)"},
                [&] { Formula{"p+n"}.evaluate({{"p", pixels}, {"n", n}}, pixels); });
}

TEST_CASE_FIXTURE(Arrays, "a scalar's value is checked at every call") {
  const Formula formula{"n + k*k"};
  formula.evaluate({{"n", n}, {"k", 2}}, out);
  CHECK(out == Floats{5, 6, 7, 8});
  check_refused(Value, {"10000000000", "int32"},
                [&] { formula.evaluate({{"n", n}, {"k", 100'000}}, out); });
  check_refused(Value, {"overflows"}, [&] { formula.evaluate({{"n", n}, {"k", 1LL << 40}}, out); });
  CHECK(out == Floats{5, 6, 7, 8});
}

TEST_CASE_FIXTURE(Arrays, "a scalar beyond int64 is refused") {
  refuses("x*k", {{"x", x}, {"k", std::numeric_limits<std::uint64_t>::max()}}, Value,
          {"'k'", "int64"});
}

TEST_CASE_FIXTURE(Arrays, "a fault in one output leaves the others unwritten") {
  double whole = 0;
  check_refused(ErrorKind::Shape, {"'q'"}, [&] {
    Formula{"p = x; q = 2*x"}.evaluate({{"x", x}}, {{"p", out}, {"q", {&whole, {}, Place::Host}}});
  });
  check_refused(Name, {"'totl'", "did you mean 'total'?"}, [&] {
    Formula{"p = x; total = x"}.evaluate({{"x", x}}, {{"p", out}, {"totl", n}});
  });
  CHECK(out == Floats{7, 7, 7, 7});
}

TEST_CASE_FIXTURE(Arrays, "memory that cannot be used as given is refused") {
  const Formula formula{"p = x; q = -x"};
  const std::span all{x};
  check_refused(Argument, {"read-only"}, [&] { formula.evaluate({{"x", x}}, std::as_const(out)); });
  check_refused(Argument, {"overlaps the output"},
                [&] { formula.evaluate({{"x", x}}, {{"p", out}, {"q", out}}); });
  CHECK(x == Floats{1, 2, 3, 4});
  formula.evaluate({{"x", all.first(2)}}, all.last(2));
  CHECK(x == Floats{1, 2, -1, -2});
}

TEST_CASE_FIXTURE(Arrays, "a view that describes no array is refused") {
  const auto view = [&](const float* data, const Shape& shape, const Strides& strides = {}) {
    return ArrayView{data, shape, Place::Host, strides};
  };
  CHECK(view(x.data(), Shape(32, 1)).size() == 1);
  check_refused(Limit, {"33", "32"}, [&] { view(x.data(), Shape(33, 1)); });
  check_refused(ErrorKind::Shape, {"-1"}, [&] { view(x.data(), {-1}); });
  check_refused(ErrorKind::Shape, {"shape"}, [&] { view(x.data(), {1LL << 31, 1LL << 31}); });
  check_refused(Argument, {"strides"}, [&] { view(x.data(), {2, 2}, {4}); });
  check_refused(Argument, {"null"}, [&] { view(nullptr, {1}); });
}

TEST_CASE_FIXTURE(Arrays, "options that contradict are refused") {
  check_refused(Argument, {"dtype", "int32"},
                [] { const Formula formula{"1", {.dtype = DType::Int32}}; });
  const Formula formula{"x"};
  check_refused(Argument, {"dispatch"}, [&] {
    formula.evaluate({{"x", x}}, out, {.device = Device::Cpu, .dispatch = Dispatch::Switch});
  });
  check_refused(Argument, {"'x' is on the GPU"}, [&] {
    formula.evaluate({{"x", {x.data(), {4}, Place::Device}}}, out, {.device = Device::Cpu});
  });
}

TEST_CASE_FIXTURE(Arrays, "asking for a GPU gets one, or the reason why not") {
  const auto on_gpu = [&] {
    return Formula{"2*x"}.evaluate({{"x", x}}, out, {.device = Device::Gpu});
  };
  const std::string reason = why_no_gpu();
  CHECK(gpus().empty() != reason.empty());
  if (reason.empty()) {
    CHECK(on_gpu().device == Device::Gpu);
    CHECK(out == Floats{2, 4, 6, 8});
  } else {
    check_refused(ErrorKind::Device, {"no GPU", reason}, on_gpu);
    check_refused(ErrorKind::Device, {"no GPU", reason}, [&] { const DeviceArray<float> copy{x}; });
  }
}

TEST_CASE("4,096 inputs and outputs work, and one more output is refused") {
  constexpr std::size_t count = 4096;
  Floats values(count + 1);
  std::string text;
  Inputs inputs;
  Outputs outputs;
  for (std::size_t index = 0; index < count; ++index) {
    values[index] = static_cast<float>(index);
    text += fmt::format("y{} = x{}\n", index, count - 1 - index);
    inputs.emplace_back(fmt::format("x{}", index), std::span{&values[index], 1});
    outputs.emplace_back(fmt::format("y{}", index), std::span{&values[index], 1});
  }
  const Formula reverse{text};
  reverse.evaluate(inputs, outputs);
  CHECK(std::is_sorted(values.rbegin() + 1, values.rend(), std::less_equal<>{}));
  outputs.emplace_back("y0", std::span{&values[count], 1});
  check_refused(Limit, {"4097 outputs", "4096"}, [&] { reverse.evaluate(inputs, outputs); });
}

TEST_CASE("among many outputs, the two that overlap are found, and an input that one covers") {
  constexpr std::int64_t count = 100;
  std::string text;
  std::vector<double> matrix(2 * count, 1);
  Outputs columns;
  for (std::int64_t column = 0; column < count; ++column) {
    const std::string name = "o" + std::to_string(column);
    text += name + " = x + " + std::to_string(column) + ";";
    columns.emplace_back(name, ArrayView{&matrix[column], {2}, Place::Host, {8 * count}});
  }
  const Formula formula{text};
  // The input is a column backwards, so it must be read whole before that is written.
  matrix[count + 50] = 7;
  formula.evaluate({{"x", ArrayView{&matrix[count + 50], {2}, Place::Host, {-8 * count}}}},
                   columns);
  CHECK(std::vector{matrix[50], matrix[count + 50], matrix[99]} ==
        std::vector<double>{57, 51, 106});

  columns[70].array = columns[20].array;
  check_refused(ErrorKind::Argument, {"'o70' overlaps the output 'o20'"},
                [&] { formula.evaluate({{"x", 1.0}}, columns); });
}

}  // namespace
}  // namespace cuexpr::testing
