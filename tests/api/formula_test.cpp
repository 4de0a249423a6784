#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "plan/formula_state.hpp"

namespace cuexpr::testing {
namespace {

using Names = std::vector<std::string>;
using Floats = std::vector<float>;

TEST_CASE("a formula lists its names") {
  const Formula formula{"f(v) = v*hidden; r = hypot(y, x); s = r*e*c; r = r+pi; s+z",
                        {.constants{{"c", 3}}}};
  CHECK(formula.variables() == Names{"y", "x", "z"});
  CHECK(formula.variables({"r"}) == Names{"y", "x"});
  CHECK(formula.constants_used() == Names{"e", "pi"});
  CHECK(formula.assigned_names() == Names{"r", "s"});
}

TEST_CASE("result gives the array to allocate") {
  const std::array<std::uint16_t, 6> band{};
  const ArrayView grid{band.data(), {2, 3}, Place::Host};
  const Formula formula{"twice = 2*k; mask = p > twice; p/k"};
  const Inputs inputs{{"p", grid}, {"k", 4}};
  CHECK(formula.result(inputs).dtype == DType::Float64);
  CHECK(formula.result(inputs).shape == Shape{2, 3});
  CHECK(formula.result(inputs, "mask").dtype == DType::Bool);
  CHECK(formula.result(inputs, "twice").dtype == DType::Int64);
  CHECK(formula.result(inputs, "twice").shape.empty());
  CHECK(Formula{"p^0"}.result(inputs).shape == Shape{2, 3});
}

TEST_CASE("containers, spans and pointers are arrays") {
  const Floats a{1, 2};
  const std::array<float, 2> b{10, 20};
  const float c[] = {100, 200};
  Floats out(2);
  Formula{"a+b+c"}.evaluate({{"a", a}, {"b", std::span{b}}, {"c", c}}, out);
  CHECK(out == Floats{111, 222});
  Formula{"-a"}.evaluate({{"a", {a.data(), {2}, Place::Host}}}, {out.data(), {2}, Place::Host});
  CHECK(out == Floats{-1, -2});
}

TEST_CASE("inputs that aren't needed are ignored, and may be absent") {
  const Floats x{1, 2};
  const Floats other_shape(5);
  Floats out(2);
  const Formula formula{"p = x+1; q = y*2"};
  formula.evaluate({{"x", x}, {"stranger", other_shape}}, {{"p", out}});
  CHECK(out == Floats{2, 3});
  formula.evaluate({{"x", other_shape}, {"y", x}}, out);
  CHECK(out == Floats{2, 4});
}

TEST_CASE("outputs of different shapes come from one call") {
  const Floats x{1, 2};
  Floats scaled(2);
  double gain = 0;
  Formula{"gain = 2*k; scaled = gain*x"}.evaluate(
      {{"x", x}, {"k", 1.5}}, {{"scaled", scaled}, {"gain", {&gain, {}, Place::Host}}});
  CHECK(gain == 3);
  CHECK(scaled == Floats{3, 6});
}

TEST_CASE("a formula without arrays fills an output of any shape") {
  Floats out(3);
  Formula{"k+1"}.evaluate({{"k", 1}}, out);
  CHECK(out == Floats{2, 2, 2});
}

TEST_CASE("a program is kept for a signature, among a bounded number") {
  using Kind = compiler::InputType::Kind;
  const detail::FormulaState state{"x*y", {}};
  const auto program_for = [&](int first, int second) {
    return state.program(
        {{{Kind::Array, static_cast<DType>(first)}, {Kind::Array, static_cast<DType>(second)}},
         {{state.expression().result, std::nullopt}}});
  };
  const auto program = program_for(0, 0);
  CHECK(program_for(0, 1) != program);
  CHECK(program_for(0, 0) == program);
  for (int index = 1; index < 50; ++index) program_for(index / 10, index % 10);
  CHECK(program.use_count() == 1);
}

TEST_CASE("one formula serves many threads, with their own scalars and types") {
  const Formula formula{"x*k + 1"};
  std::array<double, 8> sums{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(sums.size());
    for (std::size_t index = 0; index < sums.size(); ++index) {
      threads.emplace_back([&, index] {
        const Floats reals(100, 2);
        const std::vector<std::int16_t> integers(100, 2);
        std::vector<double> out(100);
        for (int call = 0; call < 50; ++call) {
          formula.evaluate(
              {{"x", call % 2 == 0 ? ArrayView{reals} : ArrayView{integers}}, {"k", index}}, out);
          sums[index] += std::accumulate(out.begin(), out.end(), 0.0);
        }
      });
    }
  }
  for (std::size_t index = 0; index < sums.size(); ++index)
    CHECK(sums[index] == 5000 * (2 * index + 1));
}

TEST_CASE("a large job on several CPU threads writes every row") {
  std::vector<double> x(1'000'003);
  std::iota(x.begin(), x.end(), 0.0);
  std::vector<double> out(x.size(), -1);
  CHECK(Formula{"sqrt(x*x)"}.evaluate({{"x", x}}, out, {.device = Device::Cpu}).device ==
        Device::Cpu);
  CHECK(out == x);
}

TEST_CASE("a small job on the host stays on the CPU") {
  Floats x{1, 2};
  CHECK(Formula{"sin(x)"}.evaluate({{"x", x}}, x).device == Device::Cpu);
}

TEST_CASE("explain shows types, traffic, the host's part and the bytecode") {
  const Floats x;
  CHECK(Formula{"erfc(x*k + 1) / x"}.explain({{"x", x}, {"k", 2.0}}) ==
        R"(input    'x': float32 array
input    'k': float64 weak scalar
output   result: float32
machine  32-bit cells, slots: 2, spill cells: 0
traffic  8 bytes a row: 4 read, 4 written

on the host, once a call:
  h1 = ToFloat32.f64 'k'

bytecode, one line a dispatch:
     0  s1 = Fetch 'x'
     1  acc = s1; acc = Multiply.f32 acc h1; acc = Add.f32 acc 1
     3  s2 = acc; s2 = cold Erfc.f32 s2
     4  acc = s2; acc = Divide.f32 acc s1
     5  Store result
     6  End
)");
}

}  // namespace
}  // namespace cuexpr::testing
