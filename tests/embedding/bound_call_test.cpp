#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "api/gpu_tools.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

using Floats = std::vector<float>;

/// Adds 1,000, in a program too long for a kernel's arguments.
std::string long_text() {
  std::string text = "x";
  for (int term = 0; term < 500; ++term) text += "+3-1";
  return text;
}

/// Each run reads the first five elements, and writes the last five.
constexpr auto shifting = "x - min(x) + sum(x)";
const Floats before_shifts{1, 2, 3, 4, 5, 0};
const Floats after_three_shifts{1, 314, 380, 394, 395, 396};

BoundCall bind_shift(float* values, Place place, const CallOptions& options) {
  return Formula{shifting}.bind({{"x", {values, {5}, place}}}, ArrayView{values + 1, {5}, place},
                                options);
}

TEST_SUITE("host") {
  TEST_CASE("a bound call on the CPU outlives its formula and its arguments") {
    Floats x{1, 2};
    const BoundCall call = Formula{"x*k"}.bind({{"x", x}, {"k", 3}}, x);
    CHECK(x == Floats{1, 2});
    call();
    call();
    CHECK(x == Floats{9, 18});
    CHECK(call.info().device == Device::Cpu);
  }

  TEST_CASE("a bound call on the CPU repeats reductions and overlaps") {
    Floats x = before_shifts;
    const BoundCall call = bind_shift(x.data(), Place::Host, {});
    for (int run = 0; run < 3; ++run) call();
    CHECK(x == after_three_shifts);
  }
}

TEST_SUITE("gpu") {
  TEST_CASE("a bound call has resources unless it only launches the interpreter") {
    if (!gpu_or_skip()) return;
    DeviceArray<float> x{Floats(100, 1)};
    Floats on_host(100);
    const auto has_resources = [&](const std::string& text, const ArrayView& output,
                                   Dispatch dispatch = Dispatch::Switch) {
      return Formula{text}.bind({{"x", x}}, output, {.dispatch = dispatch}).has_resources();
    };
    CHECK_FALSE(has_resources("x + 1", x));
    CHECK(has_resources("x + 1", x, Dispatch::Jit));
    CHECK(has_resources("x + 1", on_host));
    CHECK(has_resources("roll(x, 1)", x));
    CHECK(has_resources(long_text(), x));
  }

  TEST_CASE("a bound call repeats and is captured without allocating, in every strategy") {
    if (!gpu_or_skip()) return;
    Stream stream = cudaStreamPerThread;
    for (const Dispatch dispatch : every_strategy) {
      for (const std::string& text : {std::string{"x+1000"}, long_text() + "+0*x"}) {
        CountingAllocator allocator;
        DeviceArray<float> x{Floats{1}, stream};
        {
          const BoundCall call = Formula{text}.bind(
              {{"x", x}}, x, {.stream = stream, .dispatch = dispatch, .allocator = &allocator});
          const int allocations = allocator.allocations;
          CHECK(call.info().dispatch == dispatch);
          const CapturedGraph graph{stream, call};
          graph.launch();
          graph.launch();
          call();
          CHECK(allocator.allocations == allocations);
        }
        CHECK(x.to_host() == Floats{3001});
        CHECK(allocator.bytes_held == 0);
      }
    }
  }

  TEST_CASE("a bound call with reductions and an overlap repeats, also in a graph") {
    if (!gpu_or_skip()) return;
    for (const Dispatch dispatch : every_strategy) {
      CAPTURE(dispatch);
      const OwnStream own;
      CountingAllocator allocator;
      const CallOptions options{
          .stream = own.stream, .dispatch = dispatch, .allocator = &allocator};
      DeviceArray<float> x{before_shifts, own.stream};
      {
        const BoundCall call = bind_shift(x.data(), Place::Device, options);
        const int allocations = allocator.allocations;
        const CapturedGraph graph{own.stream, call};
        graph.launch();
        call();
        graph.launch();
        CHECK(x.to_host() == after_three_shifts);
        CHECK(allocator.allocations == allocations);

        Floats on_host = before_shifts;
        const BoundCall staged = bind_shift(on_host.data(), Place::Host, options);
        for (int run = 0; run < 3; ++run) staged();
        CHECK(on_host == after_three_shifts);
      }
      CHECK(allocator.bytes_held == 0);
    }
  }

  TEST_CASE("auto is pinned to the tier that is ready") {
    if (!gpu_or_skip()) return;
    DeviceArray<float> x{Floats{1}};
    const Formula formula{"x+1"};
    const BoundCall early = formula.bind({{"x", x}}, x);
    formula.warm_up({{"x", x}}, x);
    CHECK(early.info().dispatch == Dispatch::Switch);
    CHECK(formula.bind({{"x", x}}, x).info().dispatch == Dispatch::Jit);
  }

  TEST_CASE("temporary memory comes from the caller's allocator, whose failure is passed on") {
    if (!gpu_or_skip()) return;
    CountingAllocator allocator;
    Floats x{1};
    const Formula formula{long_text()};
    const CallOptions options{.device = Device::Gpu, .allocator = &allocator};
    allocator.most_allocations = 0;
    CHECK_THROWS_AS(formula.evaluate({{"x", x}}, x, options), std::bad_alloc);
    allocator.most_allocations = -1;
    formula.bind({{"x", x}}, x, options)();
    CHECK(x == Floats{1001});
    CHECK(allocator.allocations == 1);  // staging takes one block, for the arrays and the code
    CHECK(allocator.bytes_held == 0);
  }

  TEST_CASE("pinned and managed memory serve as host or as device arrays") {
    if (!gpu_or_skip()) return;
    std::array<void*, 2> memory{};
    REQUIRE(cudaMallocHost(memory.data(), 8 * sizeof(float)) == cudaSuccess);
    REQUIRE(cudaMallocManaged(&memory[1], 8 * sizeof(float)) == cudaSuccess);
    for (void* pointer : memory) {
      const std::span values{static_cast<float*>(pointer), 8};
      std::ranges::fill(values, 1.0F);
      for (const Place place : {Place::Host, Place::Device}) {
        const ArrayView view{values.data(), {8}, place};
        Formula{"3*x"}.evaluate({{"x", view}}, view, {.device = Device::Gpu});
        synchronize();
      }
      CHECK(std::ranges::count(values, 9.0F) == 8);
    }
    cudaFreeHost(memory[0]);
    cudaFree(memory[1]);
  }

  TEST_CASE("eight threads share a formula on their own streams, while it changes tier") {
    if (!gpu_or_skip()) return;
    const Formula formula{"x+k"};
    std::array<float, 8> results{};
    {
      std::vector<std::jthread> threads;
      threads.reserve(results.size());
      for (std::size_t index = 0; index < results.size(); ++index) {
        threads.emplace_back([&, index] {
          const OwnStream own;
          DeviceArray<float> x{Floats{0}, own.stream};
          for (int call = 0; call < 200; ++call) {
            if (call == 100) formula.warm_up({{"x", x}, {"k", index}}, x);
            formula.evaluate({{"x", x}, {"k", index}}, x, {.stream = own.stream});
          }
          results[index] = x.to_host()[0];
        });
      }
    }
    for (std::size_t index = 0; index < results.size(); ++index)
      CHECK(results[index] == 200 * index);
  }
}

}  // namespace
}  // namespace cuexpr::testing
