#include <doctest/doctest.h>
#include <cuexpr/host_function.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <thread>

#include "api/refusal.hpp"
#include "support/every_function.hpp"
#include "support/live_values.hpp"
#include "support/repeat.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE_TEMPLATE("a point has the value that an array has there", T, float, double) {
  for (const std::string& text : every_operation()) {
    const Formula formula{text, {.dtype = dtype_of<T>}};
    const HostFunction<T> function{formula, {"z", "unused", "x", "y"}};
    const std::vector<T> x{0.75, -2.5, 0, 11.25, NAN};
    const std::vector<T> y{2.375, 0.5, 0, -INFINITY, 1};
    const std::vector<T> z{3, 1.5, -1, 11.25, 2};
    std::vector<T> expected(x.size());
    formula.evaluate({{"x", x}, {"y", y}, {"z", z}}, expected, {.device = Device::Cpu});
    for (std::size_t row = 0; row < x.size(); ++row) {
      const T got = function(z[row], 9, x[row], y[row]);
      const T room = 8 * std::numeric_limits<T>::epsilon() * std::abs(expected[row]);
      INFO(text, " in row ", row, ": ", got, " and ", expected[row]);
      CHECK((got == expected[row] || std::abs(got - expected[row]) <= room ||
             (std::isnan(got) && std::isnan(expected[row]))));
    }
  }
}

TEST_CASE_TEMPLATE("a function keeps its own copy of a table", T, float, double) {
  std::vector<int> table{1, 2, 4, 8, 16, 32};
  const ArrayView grid{table.data(), {2, 3}, Place::Host};
  const HostFunction<T> profile{Formula{"interp(x, t, t)*100 + t[int32(x)] + m[-1, int32(x) - 1]"},
                                {"x"},
                                {.tables = {{"t", table}, {"m", grid}}}};
  table.assign(table.size(), 0);
  CHECK(profile(2.5) == 250 + 4 + 16);
  for (const T outside : {T{4}, T{-7}, T{3e9}, T{-INFINITY}}) CHECK(std::isnan(profile(outside)));
  check_refused(ErrorKind::Name, {"'t'"}, [] { HostFunction<T>(Formula{"t[0] + x"}, {"x"}); });
  check_refused(ErrorKind::Argument, {"shift"},
                [] { HostFunction<T>(Formula{"shift(x)"}, {"x"}); });
}

TEST_CASE("a copy has its own parameters") {
  const HostFunction<> first{Formula{"a*x + e"}, {"x"}, {.parameters = {{"a", 2}, {"e", 5}}}};
  HostFunction<> second = first;
  second.set_parameter("a", 10);
  CHECK(first(3) == 11);
  CHECK(second(3) == 35);
  check_refused(ErrorKind::Name, {"'c'"}, [&] { second.set_parameter("c", 1); });
}

TEST_CASE("a function may have hundreds of arguments, parameters, outputs and live values") {
  constexpr int count = 300;
  std::vector<std::string> names;
  HostFunctionOptions options;
  std::vector<double> in;
  for (int index = 0; index < count; ++index) {
    names.push_back(fmt::format("x{}", index));
    options.parameters.emplace_back(fmt::format("k{}", index), 2 * index);
    options.outputs.push_back(fmt::format("r{}", index));
    in.push_back(index);
  }
  std::vector<double> out(count);
  HostFunction<>{Formula{repeat("r{0} = k{0}*x{0} + x299\n", count)}, names, options}(in.data(),
                                                                                      out.data());
  for (int index = 0; index < count; ++index) CHECK(out[index] == 2 * index * index + 299);

  const Formula crowded{with_live_values(500)};
  std::array<double, 1> expected{};
  crowded.evaluate({{"x0", std::array{2.0}}, {"x1", std::array{3.0}}}, expected);
  CHECK(HostFunction<>(crowded, {"x0", "x1"})(2, 3) == expected[0]);
  check_refused(ErrorKind::Limit, {"live at once", "8192"},
                [] { HostFunction<>(Formula{with_live_values(9'000)}, {"x0", "x1"}); });
}

TEST_CASE("mistakes in making and calling a function are errors") {
  const Formula formula{"p = x*y; q = -p"};
  check_refused(ErrorKind::Name, {"'y'"}, [&] { HostFunction<>(formula, {"x"}); });
  check_refused(ErrorKind::Argument, {"reduction"},
                [] { HostFunction<>(Formula{"sum(x)"}, {"x"}); });
  check_refused(ErrorKind::Argument, {"2 arguments, not 1"},
                [&] { HostFunction<>(formula, {"x", "y"})(1); });
  check_refused(ErrorKind::Argument, {"2 outputs"},
                [&] { HostFunction<>(formula, {"x", "y"}, {.outputs = {"p", "q"}})(1, 2); });
}

TEST_CASE("threads share a function") {
  const HostFunction<> function{Formula{with_live_values(100) + " + floor(sin(x0))"}, {"x0", "x1"}};
  std::array<double, 8> expected{};
  for (std::size_t index = 0; index < expected.size(); ++index)
    expected[index] = function(index, 1);
  std::atomic<long> faults = 0;
  std::vector<std::thread> threads;
  threads.reserve(expected.size());
  for (std::size_t index = 0; index < expected.size(); ++index) {
    threads.emplace_back([&, index] {
      for (int call = 0; call < 2'000; ++call) faults += function(index, 1) != expected[index];
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(faults == 0);
}

}  // namespace
}  // namespace cuexpr::testing
