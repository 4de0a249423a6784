#include "conformance/harness/backends.hpp"

#include <doctest/doctest.h>

#include <array>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/random.hpp"
#include "support/gpu.hpp"

namespace cuexpr::conformance {
namespace {

/// One to a line: CMakeLists.txt reads the names from here.
constexpr std::array backends{
    Backend{.name = "cpu", .dispatch = std::nullopt},
    Backend{.name = "switch", .dispatch = Dispatch::Switch},
};

}  // namespace

CallOptions Backend::options() const {
  return dispatch ? CallOptions{.dispatch = *dispatch} : CallOptions{.device = Device::Cpu};
}

bool Backend::takes(std::size_t index) const {
  return index == 0 || share >= 1 || Random{base_seed() + index}.chance(share);
}

void for_each_backend(const std::function<void(const Backend&)>& test) {
  for (const Backend& backend : backends) {
    SUBCASE(backend.name) {
      reset_failure_count();
      if (!backend.dispatch || testing::gpu_or_skip()) test(backend);
    }
  }
}

}  // namespace cuexpr::conformance
