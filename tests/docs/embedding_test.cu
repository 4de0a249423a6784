// Calls every example of docs/embedding.md.
#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <vector>

#include "embedding_examples.cuh"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

using Doubles = std::vector<double>;

/// Checks the launch that wrote `array`, too.
void check_values(const DeviceArray<double>& array, const Doubles& expected) {
  check(cudaGetLastError());
  const Doubles found = array.to_host();
  REQUIRE(found.size() == expected.size());
  for (std::size_t index = 0; index < found.size(); ++index) {
    CHECK(found[index] == doctest::Approx(expected[index]));
  }
}

TEST_CASE("the examples that run on the host" * doctest::test_suite("host")) {
  CHECK(integrate("-y") == doctest::Approx(std::pow(0.999, 1000)));
  CHECK(soft_start().view<1>()(0.05) == doctest::Approx(2.5));
  Doubles x{-1, 1, 3};
  with_ramp("ramp(x, 2)").evaluate({{"x", x}}, x);
  CHECK(x == Doubles{0, 0.5, 1});
}

TEST_CASE("the examples' kernels" * doctest::test_suite("gpu")) {
  if (!gpu_or_skip()) return;
  DeviceArray<double> y{Doubles{1, 2}};
  simulate("-rate*y", y.data(), 2, nullptr);
  const double decay = std::pow(0.99 * 0.98, 50);
  check_values(y, {decay, 2 * decay});
  CHECK(prepare(Function{Formula{"t - y"}, {"t", "y"}}).find("cuexpr_specialise") !=
        std::string::npos);

  const DeviceArray<double> x{Doubles{0, 0.5, 1, 2}};
  DeviceArray<double> out(4);
  const Function system = pendulum();
  slopes<<<1, 32>>>(system.view<2, 2>(), x.data(), out.data(), 2);
  check_values(out, {0.5, 0, 2, -std::sin(1.0)});

  const Function square{Formula{"x^2"}, {"x"}};
  DeviceArray<double> table(5);
  tabulate<<<1, 32>>>(square.view<1>(), 0.5, table.data(), 5);
  check_values(table, {0, 0.25, 1, 2.25, 4});

  const Boundaries boundaries = inlet_and_wall();
  const DeviceArray<int> kinds{std::vector{0, 0, 1, 1}};
  ::apply<<<1, 32>>>(boundaries.view<2>(), kinds.data(), 1.0, x.data(), out.data(), 4);
  check_values(out, {std::sin(1.0), 0.75 * std::sin(1.0), 0, 0});

  find_forces<<<1, 32>>>(Particles{x.data(), out.data(), 4, square.view<1>()});
  check_values(out, {0, 0.25, 1, 4});
}

TEST_CASE("the example of a graph" * doctest::test_suite("gpu")) {
  if (!gpu_or_skip()) return;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  {
    DeviceArray<float> u{std::vector{0.0F}, stream};
    relax(u, stream);
    CHECK(u.to_host()[0] == doctest::Approx(1 - std::pow(0.9, 10)));
  }
  check(cudaStreamDestroy(stream));
}

TEST_CASE("the examples of memory" * doctest::test_suite("gpu")) {
  if (!gpu_or_skip()) return;
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  PoolAllocator allocator{pool};
  CallOptions options;
  options.allocator = &allocator;
  DeviceArray<double> x{Doubles{1, 2, 6}};
  Formula{"x - mean(x)"}.evaluate({{"x", x}}, x, options);
  check_values(x, {-2, -1, 3});

  float* managed = nullptr;
  check(cudaMallocManaged(&managed, sizeof(float)));
  *managed = 3;
  CHECK(first_square(managed, 1) == 9);
  check(cudaFree(managed));
}

}  // namespace
}  // namespace cuexpr::testing
