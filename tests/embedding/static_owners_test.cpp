// The linker sends the library's calls of cudaGetDevice here. Every way of freeing starts with one.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cstdlib>
#include <vector>

#include "support/gpu.hpp"
#include "support/wrap.hpp"

namespace {
bool statics_are_ending = false;
int calls_seen = 0;
}  // namespace

CUEXPR_WRAP(cudaGetDevice, int* device) {
  if (statics_are_ending) std::abort();
  ++calls_seen;
  return __real_cudaGetDevice(device);
}

TEST_CASE("static owners make no CUDA call after main") {
  if (!cuexpr::testing::gpu_or_skip()) return;
  static const cuexpr::Formula formula{"x+1"};
  static cuexpr::DeviceArray<float> x{std::vector<float>{1}};
  static const cuexpr::BoundCall compiled =
      formula.bind({{"x", x}}, x, {.dispatch = cuexpr::Dispatch::Jit});
  static const cuexpr::BoundCall trees =
      formula.bind({{"x", x}}, x, {.dispatch = cuexpr::Dispatch::Virtual});
  REQUIRE(std::atexit([] { statics_are_ending = true; }) == 0);
  compiled();
  trees();
  CHECK(x.to_host()[0] == 3);
  CHECK(calls_seen > 0);
}
