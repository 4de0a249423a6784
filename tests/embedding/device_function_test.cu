#include <doctest/doctest.h>
#include <cuexpr/device.cuh>

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "api/refusal.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

using Doubles = std::vector<double>;
using Function = DeviceFunction<double>;

/// Every one of `count` values is needed both before and after their sum.
std::string all_live(int count) {
  std::string values;
  std::string sum = "s = 0";
  std::string rest = "; s";
  for (int index = 0; index < count; ++index) {
    const std::string name = "v" + std::to_string(index);
    values += name + " = x*" + std::to_string(index + 2) + ";";
    sum += "+" + name;
    rest += "+s*" + name;
  }
  return values + sum + rest;
}

/// dy0 = y29 - y0*k, and so on.
Function mirror_system() {
  std::string text;
  std::vector<std::string> arguments;
  DeviceFunctionOptions options{{{"k", 2.0}}};
  for (int index = 0; index < 30; ++index) {
    arguments.push_back("y" + std::to_string(index));
    options.outputs.push_back("d" + arguments.back());
    text += options.outputs.back() + " = y" + std::to_string(29 - index) + " - " +
            arguments.back() + "*k\n";
  }
  return {Formula{text}, arguments, options};
}

__global__ void call_each(FunctionArrayView<double> functions, double* values) {
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (thread % 7 != 3) values[thread] = functions[thread % 5](thread, 2.0);
}

__global__ void call_on_arrays(FunctionView<double> function, const double* in, double* out) {
  function(in, out);
  out[30] = function(1.0, 2.0);
}

TEST_SUITE("host") {
  TEST_CASE("a view gives what evaluate gives") {
    for (const std::string text :
         {"t*y - 1", "y", "3", "-t", "pi*e", "gamma(y)/sin(t) + pow(y, t)", "t > y",
          "int64(y*1e12) % 1000", "where(t < 1, 0.5, y)", "fma(t, y, t)"}) {
      const Formula formula{text};
      const Doubles t{0.75};
      const Doubles y{2.3456};
      Doubles expected(1);
      formula.evaluate({{"t", t}, {"y", y}}, expected, {nullptr, Device::Cpu});
      CHECK_MESSAGE(Function(formula, {"t", "unused", "y"}).view()(t[0], 9, y[0]) == expected[0],
                    text);
    }
  }

  TEST_CASE("a parameter changes later views only") {
    Function function{Formula{"a*x + b*e"}, {"x"}, {{{"a", 2}, {"b", 1}, {"e", 5}}}};
    const auto before = function.view();
    function.set_parameter("a", 10);
    CHECK(before(3) == 11);
    CHECK(function.view<1>()(3) == 35);
    check_refused(ErrorKind::Name, {"'c'"}, [&] { function.set_parameter("c", 1); });
  }

  TEST_CASE("a system of any size goes through arrays") {
    std::array<double, 30> in{};
    std::array<double, 30> out{};
    for (std::size_t index = 0; index < in.size(); ++index) in[index] = static_cast<double>(index);
    mirror_system().view()(in.data(), out.data());
    for (std::size_t index = 0; index < in.size(); ++index) CHECK(out[index] == 29 - 3 * in[index]);
    Function{Formula{"x+1"}, {"x"}}.view()(&in[4], out.data());
    CHECK(out[0] == 5);
  }

  TEST_CASE("a Jacobian is several outputs, by arguments and by parameters") {
    const Formula formula{
        "f = k*x^2*y; g = max(x, 0)/y + 1; fx = diff(f, x); fk = diff(f, k); gx = diff(g, x);"
        "gy = diff(g, y); gk = diff(g, k)"};
    const DeviceFunction<float> function{
        formula, {"x", "y"}, {{{"k", 5}}, {"fx", "fk", "gx", "gy", "gk"}}};
    const std::array<float, 2> in{3, 2};
    std::array<float, 5> out{};
    function.view()(in.data(), out.data());
    CHECK((out == std::array<float, 5>{60, 18, 0.5, -0.75, 0}));
  }

  TEST_CASE("values spill within the frame, and beyond it are refused") {
    constexpr double sum = 41 * 42 / 2.0 - 1;
    CHECK(Function(Formula{all_live(40)}, {"x"}).view()(1) == sum + sum * sum);
    check_refused(ErrorKind::Limit, {"live at once", "48", "Capacity<1, 6"},
                  [] { Function(Formula{all_live(60)}, {"x"}); });
    constexpr double more = 61 * 62 / 2.0 - 1;
    const DeviceFunction<double, Capacity<1, 70>> roomy{Formula{all_live(60)}, {"x"}};
    CHECK(roomy.view<1>()(1) == more + more * more);
  }

  TEST_CASE("mistakes are errors on the host") {
    const Formula formula{"p = x*y; q = -p"};
    check_refused(ErrorKind::Name, {"'y'"}, [&] { Function(formula, {"x"}); });
    check_refused(ErrorKind::Argument, {"'x' is given twice"},
                  [&] { Function(formula, {"x", "y"}, {{{"x", 1}}}); });
    check_refused(ErrorKind::Argument, {"float32"},
                  [] { Function(Formula{"x", {DType::Float32}}, {"x"}); });
    check_refused(ErrorKind::Type, {"64-bit"},
                  [] { DeviceFunction<float>(Formula{"int64(x)"}, {"x"}); });
    const Function function{formula, {"x", "y"}};
    check_refused(ErrorKind::Argument, {"2 arguments, not 3"},
                  [&] { static_cast<void>(function.view<3>()); });
    check_refused(ErrorKind::Argument, {"2 arguments, not 1"}, [&] { function.view()(1); });
    check_refused(ErrorKind::Argument, {"30 outputs"}, [] { mirror_system().view()(1); });
    check_refused(ErrorKind::Argument, {"1 outputs, not 2"},
                  [&] { static_cast<void>(function.view<2, 2>()); });
    check_refused(ErrorKind::Argument, {"2 arguments, not 1"}, [&] {
      const double in[1] = {};
      double out[1];
      function.view()(in, out);
    });
  }

  TEST_CASE("headers that don't match the library are detected") {
    check_refused(ErrorKind::Argument, {"don't match"}, [] {
      const detail::PointPrograms programs{
          {Formula{"1"}}, {DType::Float64, {}, {}, {}, detail::fingerprint + 1}, nullptr};
    });
  }
}

TEST_SUITE("gpu") {
  TEST_CASE("each thread of an odd block picks its own function, in divergent code") {
    if (!gpu_or_skip()) return;
    const DeviceFunctionArray<double> functions{
        {Formula{"x+y"}, Formula{"x^2 % 7"}, Formula{all_live(40)}, Formula{"sqrt(x)/y"}},
        {"x", "y"}};
    DeviceArray<double> values{Doubles(105, -1)};
    call_each<<<1, dim3(3, 5, 7)>>>(functions.view(), values.data());
    const Doubles got = values.to_host();
    for (unsigned thread = 0; thread < got.size(); ++thread) {
      CAPTURE(thread);
      if (thread % 7 == 3) {
        CHECK(got[thread] == -1);
      } else if (thread % 5 == 4) {
        CHECK(std::isnan(got[thread]));
      } else {
        CHECK(got[thread] == functions.view()[thread % 5](thread, 2.0));
      }
    }
  }

  TEST_CASE("a kernel calls a system, and gets NaN for a wrong call") {
    if (!gpu_or_skip()) return;
    Doubles in(30);
    for (std::size_t index = 0; index < in.size(); ++index) in[index] = static_cast<double>(index);
    const DeviceArray<double> arguments{in};
    DeviceArray<double> out(31);
    // The owner is gone before the kernel has run.
    call_on_arrays<<<1, 1>>>(mirror_system().view(), arguments.data(), out.data());
    const Doubles got = out.to_host();
    for (std::size_t index = 0; index < in.size(); ++index) CHECK(got[index] == 29 - 3 * in[index]);
    CHECK(std::isnan(got[30]));
  }
}

}  // namespace
}  // namespace cuexpr::testing
