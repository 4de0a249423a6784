#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace cuexpr::testing {

using Doubles = std::vector<double>;

/// Values from 1 to 2 that use every bit, so that a sum in another order differs.
inline Doubles noise(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 engine{seed};
  Doubles values(count);
  for (double& value : values) value = 1 + (static_cast<double>(engine() >> 12U) * 0x1p-52);
  return values;
}

/// Empty if every bit is the same.
inline std::string first_difference(const Doubles& got, const Doubles& expected) {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  if (got.size() != expected.size()) return "the sizes differ";
  const auto [wrong, wanted] = std::ranges::mismatch(got, expected, {}, bits, bits);
  if (wrong == got.end()) return {};
  return fmt::format("element {} of {} is {}, expected {}", wrong - got.begin(), got.size(), *wrong,
                     *wanted);
}

}  // namespace cuexpr::testing
