#include "conformance/harness/random.hpp"

#include <algorithm>
#include <cstdlib>

#include "conformance/reference/number.hpp"

namespace cuexpr::conformance {
namespace {

Number setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr || *text == '\0' ? 1 : value_of(read_scalar(text));
}

}  // namespace

std::uint64_t base_seed() { return static_cast<std::uint64_t>(setting("CUEXPR_SEED")); }

std::size_t scaled(std::size_t count) {
  return static_cast<std::size_t>(std::max(1.0L, count * setting("CUEXPR_RANDOM_SCALE")));
}

}  // namespace cuexpr::conformance
