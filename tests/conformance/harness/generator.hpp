// Seeded random formulas, with their inputs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "conformance/harness/job.hpp"

namespace cuexpr::conformance {

enum class Family : std::uint8_t {
  Exact,  ///< Only operations whose every bit is specified.
  Maths,  ///< Maths functions too.
};

/// A few statements, own functions and outputs, over a few inputs of mixed types.
Job small_formula(std::uint64_t seed, Family family);

/// Three rounds of statements, in each of which `live_values` values must exist at once.
Job large_formula(std::uint64_t seed, Family family, std::size_t live_values,
                  std::size_t input_count);

}  // namespace cuexpr::conformance
