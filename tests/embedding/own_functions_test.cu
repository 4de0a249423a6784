#include <doctest/doctest.h>
#include <cuexpr/device.cuh>

#include <cstdint>
#include <vector>

#include "api/refusal.hpp"
#include "own_functions.cuh"
#include "support/gpu.hpp"

namespace cuexpr::testing {

Formula with_own(const char* text) {
  FormulaOptions options;
  options.functions = function_set<Twice, Digits, Bend>();
  return Formula{text, options};
}

namespace {

template <class T>
void check_arrays(Device device) {
  std::vector<T> x(1001);
  for (std::size_t row = 0; row < x.size(); ++row) x[row] = static_cast<T>(row);
  std::vector<T> out(x.size());
  with_own("digits(x, sin(k), sin(x)+1) - sin(1)")
      .evaluate({{"x", x}, {"k", 1.5}}, out, {nullptr, device});
  for (T& value : x) value = 102 * value + 29;
  CHECK((out == x));
}

__global__ void call_on_points(OwnFunction::View function, Points<float, 4>* points) {
  *points = function(*points, Points<float, 4>{{5, 6, 7, 8}});
}

TEST_SUITE("host") {
  TEST_CASE("own functions run on the CPU") {
    check_arrays<float>(Device::Cpu);
    check_arrays<double>(Device::Cpu);
    const std::vector<std::int32_t> n{1};
    CHECK(with_own("sin(n)").result({{"n", n}}).dtype == DType::Float64);
  }

  TEST_CASE("they belong to one formula, and are checked as built-in ones are") {
    check_refused(ErrorKind::Name, {"'digits'"}, [] { const Formula formula{"digits(1, 2, 3)"}; });
    check_refused(ErrorKind::Name, {"did you mean 'digits'"}, [] { with_own("digit(1, 2, 3)"); });
    check_refused(ErrorKind::Syntax, {"3 arguments, not 2"}, [] { with_own("digits(1, 2)"); });
    check_refused(ErrorKind::Argument, {"function set"},
                  [] { DeviceFunction<float>(with_own("sin(x)"), {"x"}); });
  }

  TEST_CASE("they have no derivative, but can be a constant in one") {
    check_refused(ErrorKind::Argument, {"'sin'", "derivative"},
                  [] { with_own("diff(sin(x), x)"); });
    CHECK(OwnFunction(with_own("diff(x*sin(y), x)"), {"x", "y"}).view()(1, 4) == 8);
  }

  TEST_CASE("several points share a call, in float32 even where the type rules say float64") {
    const OwnFunction function{with_own("digits(x, y, 0.5*(x>1))"), {"x", "y"}};
    const Points<float, 4> got =
        function.view()(Points<float, 4>{{1, 2, 3, 4}}, Points<float, 4>{{5, 6, 7, 8}});
    CHECK(got[0] == 150);
    CHECK(got[3] == 480.5F);
  }
}

TEST_SUITE("gpu") {
  TEST_CASE("own functions run in the switch, and other strategies refuse them by name") {
    if (!gpu_or_skip()) return;
    check_arrays<float>(Device::Gpu);
    check_arrays<double>(Device::Gpu);
    DeviceArray<float> x{std::vector<float>{1}};
    const Formula formula = with_own("digits(x, x, x)");
    CHECK(formula.warm_up({{"x", x}}, x).dispatch == Dispatch::Switch);
    for (const Dispatch dispatch : {Dispatch::Pointers, Dispatch::Virtual, Dispatch::Jit}) {
      check_refused(ErrorKind::Argument, {"'digits'"},
                    [&] { formula.evaluate({{"x", x}}, x, {nullptr, Device::Gpu, dispatch}); });
    }
  }

  TEST_CASE("a bound call is interpreted if any of its passes has an own function") {
    if (!gpu_or_skip()) return;
    DeviceArray<float> x{std::vector<float>{1, 2, 3}};
    const Formula formula = with_own("x*exp(x - x) - sin(mean(x))");
    formula.warm_up({{"x", x}}, x);
    const BoundCall call = formula.bind({{"x", x}}, x);
    CHECK(call.info().dispatch == Dispatch::Switch);
    call();
    CHECK(x.to_host() == std::vector<float>{-3, -2, -1});
  }

  TEST_CASE("a kernel calls own functions on several points") {
    if (!gpu_or_skip()) return;
    const OwnFunction function{with_own("digits(x, y, k) + sin(y)"), {"x", "y"}, {{{"k", 3}}}};
    DeviceArray<Points<float, 4>> points{std::vector<Points<float, 4>>{{{1, 2, 3, 4}}}};
    call_on_points<<<1, 1>>>(function.view(), points.data());
    const Points<float, 4> got = points.to_host()[0];
    for (int point = 0; point < 4; ++point) CHECK(got[point] == 163 + 112 * point);
  }
}

}  // namespace
}  // namespace cuexpr::testing
