// The bound on device memory, as the caller's allocator sees it.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cstdint>
#include <new>
#include <numeric>
#include <string>
#include <vector>

#include "gpu_tools.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

using Integers = std::vector<std::int64_t>;

/// The most bytes that `work` takes from CUDA's default pool.
template <class Work>
std::uint64_t default_pool_bytes(const Work& work) {
  cudaMemPool_t pool = nullptr;
  std::uint64_t before = 0;
  std::uint64_t most = 0;
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaDeviceGetMemPool(&pool, 0) == cudaSuccess);
  REQUIRE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most) == cudaSuccess);
  REQUIRE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &before) == cudaSuccess);
  work();
  REQUIRE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most) == cudaSuccess);
  return most > before ? most - before : 0;
}

/// A host matrix, ten times the bound, in which each element is its own flat index.
class LargeMatrix {
 public:
  LargeMatrix(std::size_t working_bytes, std::int64_t width)
      : working_bytes_(working_bytes),
        width_(width),
        values_(10 * working_bytes / sizeof(std::int64_t)) {
    std::iota(values_.begin(), values_.end(), 0);
  }

  void check_formulas() {
    const auto count = std::ssize(values_);
    const std::int64_t height = count / width_;
    check("sum(x)", {}, [&](std::int64_t /*at*/) { return count * (count - 1) / 2; });
    check("argmax(x)", {}, [&](std::int64_t /*at*/) { return count - 1; });
    check("sum(x, axis=0)", {width_}, [&](std::int64_t column) {
      return (height * column) + (width_ * height * (height - 1) / 2);
    });
    check("sum(x, axis=1)", {height},
          [&](std::int64_t row) { return (width_ * width_ * row) + (width_ * (width_ - 1) / 2); });
    check("sum(max(x) - x)", {}, [&](std::int64_t /*at*/) { return count * (count - 1) / 2; });

    // In place, the second undoing the first.
    run("3*x + 1", {values_.data(), {height, width_}, Place::Host});
    run("(x - min(x)) // 3", {values_.data(), {height, width_}, Place::Host});
    check_values(values_, [](std::int64_t at) { return at; });
  }

 private:
  template <class Expected>
  void check(const std::string& text, const Shape& shape, const Expected& expected) {
    CAPTURE(text);
    Integers out(shape.empty() ? 1 : shape.front(), -1);
    run(text, {out.data(), shape, Place::Host});
    check_values(out, expected);
  }

  template <class Expected>
  static void check_values(const Integers& values, const Expected& expected) {
    std::int64_t at = 0;
    while (at + 1 < std::ssize(values) && values[at] == expected(at)) ++at;
    CHECK_MESSAGE(values[at] == expected(at), "at element ", at);
  }

  void run(const std::string& text, const ArrayView& output) {
    CAPTURE(text);
    CountingAllocator allocator;
    const ArrayView x{values_.data(), {std::ssize(values_) / width_, width_}, Place::Host};
    const std::uint64_t bypassed = default_pool_bytes([&] {
      Formula{text}.evaluate(
          {{"x", x}}, output,
          {.dispatch = Dispatch::Switch, .allocator = &allocator, .working_bytes = working_bytes_});
    });
    CHECK(bypassed == 0);
    CHECK(allocator.most_bytes_held > 0);
    CHECK(allocator.most_bytes_held <= working_bytes_);
    CHECK(allocator.bytes_held == 0);
  }

  std::size_t working_bytes_;
  std::int64_t width_;
  Integers values_;
};

TEST_CASE("a job ten times the least bound stays inside it") {
  if (!gpu_or_skip()) return;
  // With the narrowest and the widest, one sum's result is itself beyond the bound.
  for (const std::int64_t width : {1024, 5, 262'144}) {
    CAPTURE(width);
    LargeMatrix{1 << 20, width}.check_formulas();
  }
}

TEST_CASE("a job ten times the default bound stays inside it") {
  if (gpu_or_skip()) LargeMatrix{CallOptions{}.working_bytes, 16'384}.check_formulas();
}

TEST_CASE("whichever allocation fails, nothing leaks and the next call works") {
  if (!gpu_or_skip()) return;
  const Doubles x = noise(300'001, 1);
  const Formula formula{"(x - mean(x)) / std(x)"};
  Doubles expected(x.size());
  formula.evaluate({{"x", x}}, expected, {.device = Device::Cpu});

  Doubles out(x.size());
  int allowed = 0;
  for (bool done = false; !done && allowed < 100; ++allowed) {
    CountingAllocator allocator;
    allocator.most_allocations = allowed;
    try {
      formula.evaluate(
          {{"x", x}}, out,
          {.dispatch = Dispatch::Switch, .allocator = &allocator, .working_bytes = 1 << 20});
      done = true;
    } catch (const std::bad_alloc&) {
      CHECK(allocator.allocations == allowed);
    }
    CHECK(allocator.bytes_held == 0);
  }
  CHECK(allowed > 1);
  CHECK(first_difference(out, expected) == "");
}

}  // namespace
}  // namespace cuexpr::testing
