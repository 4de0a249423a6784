// Counts a thread's allocations, by taking the place of operator new.
#include <doctest/doctest.h>
#include <cuexpr/host_function.hpp>

#include <cstdlib>
#include <new>

#include "support/live_values.hpp"

namespace {
thread_local long allocations = 0;
}

// Weak, so that the program still links with a sanitizer's own.
[[gnu::weak]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc{};
}
[[gnu::weak]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::weak]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace cuexpr::testing {
namespace {

TEST_CASE("a call at a point allocates nothing") {
  const HostFunction<> function{Formula{with_live_values(100) + " + gamma(x0)"}, {"x0", "x1"}};
  const long before = allocations;
  const double value = function(2, 1);
  const long after = allocations;
  CHECK(before > 0);
  CHECK(after == before);
  CHECK(value > 0);
}

}  // namespace
}  // namespace cuexpr::testing
