// NVRTC is missing, or each step of compiling and loading a kernel fails in turn.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "api/refusal.hpp"
#include "api/values.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "cuda/background.hpp"
#include "cuda/faults.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

/// Its value is x + 1, and no cache has its kernel.
Formula fresh_formula() {
  static std::string text = "x + 1";
  return Formula{text += " + x - x"};
}

/// `add_one` takes a formula and an array, which is its input and its output.
void fail_each_step(const std::function<void(const Formula&, Doubles&)>& add_one) {
  if (!gpu_or_skip()) return;
  use_fake_nvrtc();
  for (int spared = 0;; ++spared) {
    CAPTURE(spared);
    const Formula formula = fresh_formula();
    const int modules = holdings().modules;
    const int allocations = holdings().device_allocations;
    Doubles values{1, 2};
    try {
      const Injection injection{Fault::Compiler, spared};
      add_one(formula, values);
      CHECK_FALSE(Injection::has_struck());
      CHECK(spared == 7);  // five steps of NVRTC's, and two of loading
      return;
    } catch (const Error& error) {
      INFO(error.message());
      REQUIRE(Injection::has_struck());
      CHECK(error.kind() == ErrorKind::Device);
      CHECK(error.message().starts_with(spared < 5 ? "nvrtc" : "cudaLibrary"));
    }
    CHECK(values == Doubles{1, 2});
    CHECK(nvrtc_programs() == 0);
    CHECK(holdings().modules.load() == modules);
    CHECK(holdings().device_allocations.load() == allocations);
    add_one(formula, values);
    CHECK(values == Doubles{2, 3});
  }
}

// These need a process in which NVRTC has not been loaded, and no GPU.
TEST_SUITE("loading" * doctest::skip()) {
  TEST_CASE("a library that is missing or wrong is named, and the right one then works") {
    const auto compile = [] { return cuda::jit::compile_to_cubin("__global__ void f() {}", 90); };
    REQUIRE(setenv("CUEXPR_NVRTC", "no-such-library.so", 1) == 0);
    check_refused(ErrorKind::Device, {"needs NVRTC", "no-such-library.so"}, compile);
    CHECK_FALSE(cuda::jit::may_compile_unasked());
    REQUIRE(setenv("CUEXPR_NVRTC", "libm.so.6", 1) == 0);
    check_refused(ErrorKind::Device, {"needs NVRTC", "nvrtcVersion"}, compile);

    use_fake_nvrtc();
    CHECK(cuda::jit::may_compile_unasked());
    int spared = 0;
    for (const char* step : {"nvrtcCreateProgram", "nvrtcSetFlowCallback", "nvrtcCompileProgram",
                             "nvrtcGetCUBINSize", "nvrtcGetCUBIN "}) {
      const Injection injection{Fault::Compiler, spared++};
      check_refused(ErrorKind::Device, {step, "INTERNAL_ERROR"}, compile);
      CHECK(nvrtc_programs() == 0);
      CHECK_FALSE(compile().empty());
    }
  }
}

TEST_CASE("jit says which step failed, in evaluate") {
  fail_each_step([](const Formula& formula, Doubles& values) {
    formula.evaluate({{"x", values}}, values, {.dispatch = Dispatch::Jit});
  });
}

TEST_CASE("jit says which step failed, in bind") {
  fail_each_step([](const Formula& formula, Doubles& values) {
    DeviceArray<double> x{values};
    formula.bind({{"x", x}}, x, {.dispatch = Dispatch::Jit})();
    x.copy_to(values);
  });
}

TEST_CASE("auto goes on interpreting when a compile in the background fails") {
  if (!gpu_or_skip()) return;
  use_fake_nvrtc();
  const DeviceArray<double> x{noise(4'000'000, 1)};
  DeviceArray<double> out(x.size());
  for (const int spared : {2, 5, 6}) {  // compiling, loading, and finding the kernel
    CAPTURE(spared);
    const Formula formula{"f(v) = sin(3*v)/sqrt(v*v+1) + exp(-v*v)*erf(v); f(f(f(f(x))))"};
    formula.evaluate({{"x", x}}, out);
    const Doubles expected = out.to_host();
    const int modules = holdings().modules;

    const Injection injection{Fault::Compiler, spared};
    for (int call = 0; call < 100'000 && !Injection::has_struck(); ++call) {
      formula.evaluate({{"x", x}}, out);
      if (call % 100 == 0) wait_for_background();
    }
    wait_for_background();
    CHECK(Injection::has_struck());
    CHECK(holdings().modules.load() == modules);
    Formula{"0.0"}.evaluate({}, out);
    CHECK(formula.evaluate({{"x", x}}, out).dispatch == Dispatch::Switch);
    CHECK(first_difference(out.to_host(), expected) == "");
  }
}

}  // namespace
}  // namespace cuexpr::testing
