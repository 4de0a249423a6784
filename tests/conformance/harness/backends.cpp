#include "conformance/harness/backends.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <string>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/random.hpp"
#include "support/gpu.hpp"

namespace cuexpr::conformance {
namespace {

/// One to a line: CMakeLists.txt reads the names from here.
constexpr std::array backends{
    Backend{.name = "cpu", .dispatch = std::nullopt},
    Backend{.name = "switch", .dispatch = Dispatch::Switch},
    Backend{.name = "pointers", .dispatch = Dispatch::Pointers},
    Backend{.name = "virtual", .dispatch = Dispatch::Virtual},
    Backend{.name = "jit", .dispatch = Dispatch::Jit, .share = 0.05},
    Backend{.name = "nvrtc", .dispatch = std::nullopt, .share = 0.05, .compiles_source = true},
};

}  // namespace

CallOptions Backend::options() const {
  return dispatch ? CallOptions{.dispatch = *dispatch} : CallOptions{.device = Device::Cpu};
}

bool Backend::takes(std::size_t index) const {
  if (std::getenv("CUEXPR_SHARD") != nullptr) return is_in_shard(index);
  return index == 0 || share >= 1 || Random{base_seed() + index}.chance(share);
}

bool is_in_shard(std::size_t index) {
  const char* shard = std::getenv("CUEXPR_SHARD");
  if (shard == nullptr) return true;
  const std::string text = shard;
  return index % std::stoul(text.substr(text.find('/') + 1)) == std::stoul(text);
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
