#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "api/refusal.hpp"
#include "backend/cuda/dispatch.hpp"
#include "backend/cuda/jit/kernel_cache.hpp"
#include "compiler/compiled.hpp"
#include "cuda/background.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

using Floats = std::vector<float>;

constexpr auto heavy = "v = x; f(v) = sin(3*v)/sqrt(v*v+1) + exp(-v*v)*erf(v); f(f(f(f(v))))";

Floats ramp(std::size_t rows) {
  Floats values(rows);
  for (std::size_t row = 0; row < rows; ++row) values[row] = 1e-6F * static_cast<float>(row) - 2;
  return values;
}

struct Arrays {
  DeviceArray<float> x{ramp(4'000'001)};
  DeviceArray<float> out{x.size()};

  Dispatch run(const Formula& formula, Dispatch dispatch = Dispatch::Auto) {
    return formula.evaluate({{"x", x}}, out, {.dispatch = dispatch}).dispatch;
  }

  /// Far more work than pays for compiling `heavy`. Returns how many calls were interpreted.
  int run_until_compiled(const Formula& formula) {
    constexpr int most_calls = 10'000;
    for (int call = 0; call < most_calls; ++call) {
      if (run(formula) == Dispatch::Jit) return call;
      if (call % 1000 == 999) wait_for_background();
    }
    return -1;
  }
};

TEST_SUITE("gpu") {
  TEST_CASE("a hot formula moves to a compiled kernel in mid-loop, with the same bits") {
    if (!gpu_or_skip()) return;
    Arrays arrays;
    const Formula formula{heavy};
    CHECK(arrays.run(formula) == Dispatch::Switch);
    const Floats interpreted = arrays.out.to_host();
    CHECK(arrays.run_until_compiled(formula) > 10);
    arrays.out.copy_from(Floats(interpreted.size()));
    CHECK(arrays.run(formula) == Dispatch::Jit);
    CHECK(std::ranges::equal(std::as_bytes(std::span{interpreted}),
                             std::as_bytes(std::span<const float>{arrays.out.to_host()})));
    CHECK(arrays.run(formula, Dispatch::Switch) == Dispatch::Switch);
  }

  TEST_CASE("a formula at the speed of memory is compiled only on request") {
    if (!gpu_or_skip()) return;
    Arrays arrays;
    const Formula formula{"x+1"};
    CHECK(arrays.run_until_compiled(formula) == -1);
    const Floats before = arrays.x.to_host();
    const WarmInfo warm = formula.warm_up({{"x", arrays.x}}, arrays.x);
    CHECK(warm.dispatch == Dispatch::Jit);
    CHECK(warm.registers > 0);
    CHECK((arrays.x.to_host() == before));
    CHECK(arrays.run(formula) == Dispatch::Jit);
  }

  TEST_CASE("hot passes along lines become one launch, with the same bits and no memory") {
    if (!gpu_or_skip()) return;
    struct Refusing final : Allocator {
      void* allocate(std::size_t /*bytes*/, Stream /*stream*/) override { throw std::bad_alloc{}; }
      void deallocate(void* /*memory*/, std::size_t /*bytes*/,
                      Stream /*stream*/) noexcept override {}
    } refusing;
    Arrays arrays;
    const Shape shape{4000, 999};
    const Inputs inputs{{"x", ArrayView{arrays.x.data(), shape, Place::Device}}};
    const ArrayView out{arrays.out.data(), shape, Place::Device};
    const Formula formula{
        "p = exp(x - max(x, axis=1, keepdims=true)); p / std(p, axis=1, keepdims=true)"};
    const auto written = [&] {
      Floats values = arrays.out.to_host();
      values.resize(out.size());
      arrays.out.copy_from(Floats(arrays.out.size()));
      return values;
    };
    CHECK(formula.evaluate(inputs, out, {.allocator = &refusing}).dispatch == Dispatch::Switch);
    const Floats interpreted = written();
    for (int call = 0; call < 40'000; ++call) formula.evaluate(inputs, out);
    wait_for_background();
    written();
    CHECK(formula.evaluate(inputs, out, {.allocator = &refusing}).dispatch == Dispatch::Jit);
    CHECK((written() == interpreted));
  }

  TEST_CASE("the cache drops the longest unused kernel, but none in use") {
    if (!gpu_or_skip()) return;
    const auto source = [](const char* text) {
      return cuda::jit::generate_source(compiled(text)).text;
    };
    cuda::jit::KernelCache cache{2};
    const auto held = cache.get(source("x+1"));
    const std::weak_ptr older = cache.get(source("x*2"));
    const std::weak_ptr newer = cache.get(source("-x"));
    CHECK(older.expired());
    CHECK(cache.get(source("y+7")) == held);
    CHECK(cache.get(source("-x")) == newer.lock());
  }

  TEST_CASE("a kernel that a graph captured outlives its owner") {
    if (!gpu_or_skip()) return;
    cudaStream_t stream = cudaStreamPerThread;
    DeviceArray<float> x{Floats{1, 2}, stream};
    const cuda::jit::KernelSource source = cuda::jit::generate_source(compiled("-x"));
    cudaGraph_t graph = nullptr;
    {
      const auto kernel = cuda::jit::KernelCache{1}.get(source.text);
      REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
      const compiler::Array array{std::bit_cast<std::uint64_t>(x.data())};
      cuda::Prepared prepared;
      kernel->add_launch(prepared, source, {{}, {array}, {array}, {.columns = 2}}, {});
      cuda::start(prepared, stream);
      cuda::retire(prepared, stream);
      REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    }
    cudaGraphExec_t runnable = nullptr;
    REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
    CHECK(cudaGraphLaunch(runnable, stream) == cudaSuccess);
    CHECK(x.to_host() == Floats{-1, -2});
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  }

  TEST_CASE("a deep formula fits the default stack of the virtual strategy") {
    if (!gpu_or_skip()) return;
    // Three operands make the largest frames, and these functions the largest at the bottom.
    std::string text = "v = x";
    for (int level = 0; level < 300; ++level) {
      text += "; v = fma(x, x, fma(x, x, fma(x, x, fma(x, 0.5, jn(3, yn(2, abs(v)+1e9*x*x))))))";
    }
    const Formula formula{text};
    const DeviceArray<double> x{std::vector{0.25, 0.5, 3.0}};
    DeviceArray<double> by_switch(3);
    DeviceArray<double> by_virtual(3);
    formula.evaluate({{"x", x}}, by_switch, {.dispatch = Dispatch::Switch});
    formula.evaluate({{"x", x}}, by_virtual, {.dispatch = Dispatch::Virtual});
    CHECK(by_virtual.to_host() == by_switch.to_host());
    std::size_t stack = 0;
    CHECK(cudaDeviceGetLimit(&stack, cudaLimitStackSize) == cudaSuccess);
    CHECK(stack == 1024);
  }
}

// CTest runs these with CUEXPR_NVRTC naming a file that doesn't exist.
TEST_SUITE("without_nvrtc" * doctest::skip()) {
  TEST_CASE("auto keeps interpreting, and jit says what is missing") {
    if (!gpu_or_skip()) return;
    Arrays arrays;
    const Formula formula{heavy};
    CHECK(arrays.run_until_compiled(formula) == -1);
    CHECK(formula.warm_up({{"x", arrays.x}}, arrays.out).dispatch == Dispatch::Switch);
    check_refused(ErrorKind::Device, {"NVRTC", "no-such-library"},
                  [&] { arrays.run(formula, Dispatch::Jit); });
    CHECK(arrays.run(formula) == Dispatch::Switch);
  }
}

}  // namespace
}  // namespace cuexpr::testing
