// The standard fixes the engine's output but not the distributions', so those are written here and
// a seed gives the same test everywhere. For the same reason, no expression draws twice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace cuexpr::conformance {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t count) { return engine_() % count; }
  double between(double low, double high) {
    return low + ((high - low) * (static_cast<double>(engine_() >> 11) * 0x1p-53));
  }
  bool chance(double probability) { return between(0, 1) < probability; }

  template <class Container>
  const auto& pick(const Container& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

/// CUEXPR_SEED, or 1. The formula at `index` of a random series has this seed plus `index`.
std::uint64_t base_seed();

/// `count` times CUEXPR_RANDOM_SCALE, and at least 1.
std::size_t scaled(std::size_t count);

}  // namespace cuexpr::conformance
