// Host arrays on their way through the GPU. The conformance suite vouches for the CPU's results,
// which are the expected ones here.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "gpu_tools.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

constexpr std::size_t least_working_bytes = 1 << 20;

enum class Home : std::uint8_t { Pageable, Pinned, Device };
constexpr std::array homes{Home::Pageable, Home::Pinned, Home::Device};
constexpr std::array home_names{"pageable", "pinned", "device"};

const char* name_of(Home home) { return home_names.at(static_cast<std::size_t>(home)); }

class Housed {
 public:
  Housed(Home home, const Doubles& values) : home_(home), pageable_(values) {
    if (home == Home::Device) {
      device_ = DeviceArray<double>{values};
      data_ = device_.data();
    } else if (home == Home::Pinned) {
      void* memory = nullptr;
      REQUIRE(cudaMallocHost(&memory, values.size() * sizeof(double)) == cudaSuccess);
      pinned_.reset(memory);
      data_ = static_cast<double*>(memory);
      std::ranges::copy(values, data_);
    }
  }

  ArrayView view(const Shape& shape, const Strides& strides = {}, std::int64_t start = 0) {
    return {data_ + start, shape, home_ == Home::Device ? Place::Device : Place::Host, strides};
  }
  [[nodiscard]] Doubles read() const {
    return home_ == Home::Device ? device_.to_host() : Doubles(data_, data_ + pageable_.size());
  }

 private:
  Home home_;
  Doubles pageable_;
  DeviceArray<double> device_;
  std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, &cudaFreeHost};
  double* data_ = pageable_.data();
};

constexpr std::int64_t height = 301;
constexpr std::int64_t width = 701;
const Shape matrix{height, width};

/// A formula of the matrices `x` and `y`, and how the three arrays lie in their memory.
struct Scenario {
  std::string formula;
  Shape out_shape = matrix;
  Strides x_strides{};
  Strides y_strides{};
  Strides out_strides{};
  std::int64_t out_start = 0;

  /// All of the output's memory.
  [[nodiscard]] Doubles run(Home x_home, Home y_home, Home out_home,
                            const CallOptions& options) const {
    static const Doubles x_values = noise(height * width, 1);
    static const Doubles y_values = noise(height * width, 2);
    Housed x{x_home, x_values};
    Housed y{y_home, y_values};
    Housed out{out_home, Doubles(height * (width + 3), -1)};
    Formula{formula}.evaluate({{"x", x.view(matrix, x_strides)}, {"y", y.view(matrix, y_strides)}},
                              out.view(out_shape, out_strides, out_start), options);
    return out.read();
  }
  [[nodiscard]] Doubles expected() const {
    return run(Home::Pageable, Home::Pageable, Home::Pageable, {.device = Device::Cpu});
  }
};

const std::vector<Scenario> scenarios{
    {.formula = "(x - mean(y)) / std(x, axis=0)"},
    {.formula = "3*x - y"},
    {.formula = "x/y",
     .x_strides = {8, 8 * height},
     .y_strides = {0, 8},
     .out_strides = {-8 * (width + 3), 8},
     .out_start = (height - 1) * (width + 3)},
    {.formula = "x + y", .y_strides = {8, 0}, .out_strides = {8 * (width + 3), 8}},
    {.formula = "sum(x*y)", .out_shape = {}},
    {.formula = "sum(x*y, axis=0)", .out_shape = {width}, .out_strides = {16}},
    {.formula = "sum(x*y, axis=1) + argmin(x, axis=1)", .out_shape = {height}}};

TEST_CASE("pageable, pinned and device arrays mix in every way") {
  if (!gpu_or_skip()) return;
  for (const Scenario& scenario : scenarios) {
    const Doubles expected = scenario.expected();
    for (std::size_t mix = 0; mix < 27; ++mix) {
      const std::array chosen{homes.at(mix % 3), homes.at(mix / 3 % 3), homes.at(mix / 9)};
      const CallOptions options{.dispatch = Dispatch::Switch,
                                .threads = static_cast<int>(mix % 4),
                                .working_bytes = least_working_bytes};
      INFO(fmt::format("{}, with x {}, y {}, the output {}, threads {}", scenario.formula,
                       name_of(chosen[0]), name_of(chosen[1]), name_of(chosen[2]),
                       options.threads));
      CHECK(first_difference(scenario.run(chosen[0], chosen[1], chosen[2], options), expected) ==
            "");
    }
  }
}

TEST_CASE("every strategy takes host arrays, whatever the bound") {
  if (!gpu_or_skip()) return;
  const Scenario& scenario = scenarios.front();
  const Doubles expected = scenario.expected();
  for (const Dispatch dispatch : every_strategy) {
    for (const std::size_t bytes :
         {least_working_bytes, 3 * least_working_bytes + 12'345, CallOptions{}.working_bytes}) {
      CAPTURE(dispatch);
      CAPTURE(bytes);
      const Doubles got = scenario.run(Home::Pageable, Home::Pinned, Home::Pageable,
                                       {.dispatch = dispatch, .working_bytes = bytes});
      CHECK(first_difference(got, expected) == "");
    }
  }
}

TEST_CASE("a call with host arrays comes after earlier work on its stream") {
  if (!gpu_or_skip()) return;
  constexpr std::int64_t count = 300'000;
  const Doubles values = noise(count, 1);
  const Formula formula{"x + y"};
  Doubles expected(count);
  formula.evaluate({{"x", values}, {"y", values}}, expected, {.device = Device::Cpu});

  for (const Home home : homes) {
    INFO("x is ", std::string{name_of(home)});
    const OwnStream own;
    const CallOptions options{
        .stream = own.stream, .dispatch = Dispatch::Switch, .working_bytes = least_working_bytes};
    Housed source{Home::Device, values};
    Housed x{home, Doubles(count)};
    Doubles out(count);
    const Inputs inputs{{"x", x.view({count})}, {"y", values}};
    // Loading a kernel or pinning memory could wait for the stream by accident.
    formula.evaluate(inputs, out, options);
    synchronize();

    struct LateFill {
      const Doubles* from;
      double* to;
    } fill{&values, const_cast<double*>(static_cast<const double*>(x.view({count}).data()))};
    const auto dawdle = [](void* /*nothing*/) {
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
    };
    const auto fill_on_host = [](void* job) {
      std::ranges::copy(*static_cast<LateFill*>(job)->from, static_cast<LateFill*>(job)->to);
    };
    REQUIRE(cudaLaunchHostFunc(own.stream, dawdle, nullptr) == cudaSuccess);
    if (home == Home::Pageable) {
      REQUIRE(cudaLaunchHostFunc(own.stream, fill_on_host, &fill) == cudaSuccess);
    } else {
      REQUIRE(cudaMemcpyAsync(fill.to, source.view({count}).data(), count * sizeof(double),
                              cudaMemcpyDefault, own.stream) == cudaSuccess);
    }
    formula.evaluate(inputs, out, options);
    CHECK(first_difference(out, expected) == "");
    synchronize(own.stream);
  }
}

TEST_CASE("several threads send host arrays through the GPU at once") {
  if (!gpu_or_skip()) return;
  const Formula formula{"x*k - mean(x)"};
  std::array<std::string, 6> faults;
  {
    std::vector<std::jthread> threads;
    threads.reserve(faults.size());
    for (std::size_t index = 0; index < faults.size(); ++index) {
      threads.emplace_back([&, index] {
        const OwnStream own;
        const Doubles x = noise(400'000 + (1001 * index), index);
        for (int call = 0; call < 8 && faults[index].empty(); ++call) {
          Doubles expected(x.size());
          Doubles out(x.size());
          const Inputs inputs{{"x", x}, {"k", call}};
          formula.evaluate(inputs, expected, {.device = Device::Cpu});
          formula.evaluate(inputs, out,
                           {.stream = index % 2 == 0 ? own.stream : nullptr,
                            .device = Device::Gpu,
                            .working_bytes = least_working_bytes << index});
          faults[index] = first_difference(out, expected);
        }
      });
    }
  }
  for (const std::string& fault : faults) CHECK(fault == "");
}

}  // namespace
}  // namespace cuexpr::testing
