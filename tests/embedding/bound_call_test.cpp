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

struct CountingAllocator final : Allocator {
  void* allocate(std::size_t bytes, Stream stream) override {
    void* memory = nullptr;
    if (refuses || cudaMallocAsync(&memory, bytes, stream) != cudaSuccess) throw std::bad_alloc{};
    ++allocations;
    bytes_held += bytes;
    return memory;
  }
  void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept override {
    if (cudaFreeAsync(memory, stream) == cudaSuccess) bytes_held -= bytes;
  }

  bool refuses = false;
  int allocations = 0;
  std::size_t bytes_held = 0;
};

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
}

TEST_SUITE("gpu") {
  TEST_CASE("a bound call repeats and is captured without allocating, in every strategy") {
    if (!gpu_or_skip()) return;
    Stream stream = cudaStreamPerThread;
    for (const Dispatch dispatch :
         {Dispatch::Switch, Dispatch::Pointers, Dispatch::Virtual, Dispatch::Jit}) {
      for (const std::string& text : {std::string{"x+1000"}, long_text() + "+0*x"}) {
        CountingAllocator allocator;
        DeviceArray<float> x{Floats{1}, stream};
        {
          const BoundCall call = Formula{text}.bind(
              {{"x", x}}, x, {.stream = stream, .dispatch = dispatch, .allocator = &allocator});
          const int allocations = allocator.allocations;
          CHECK(call.info().dispatch == dispatch);
          cudaGraph_t graph = nullptr;
          cudaGraphExec_t runnable = nullptr;
          REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
          call();
          REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
          REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
          for (int run = 0; run < 2; ++run) CHECK(cudaGraphLaunch(runnable, stream) == cudaSuccess);
          cudaGraphExecDestroy(runnable);
          cudaGraphDestroy(graph);
          call();
          CHECK(allocator.allocations == allocations);
        }
        CHECK(x.to_host() == Floats{3001});
        CHECK(allocator.bytes_held == 0);
      }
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
    allocator.refuses = true;
    CHECK_THROWS_AS(formula.evaluate({{"x", x}}, x, options), std::bad_alloc);
    allocator.refuses = false;
    formula.bind({{"x", x}}, x, options)();
    CHECK(x == Floats{1001});
    CHECK(allocator.allocations == 2);  // the staging buffer and the code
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
          DeviceArray<float> x{Floats{0}, cudaStreamPerThread};
          for (int call = 0; call < 200; ++call) {
            if (call == 100) formula.warm_up({{"x", x}, {"k", index}}, x);
            formula.evaluate({{"x", x}, {"k", index}}, x, {.stream = cudaStreamPerThread});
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
