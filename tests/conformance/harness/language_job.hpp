// Runs a formula of language_generator.hpp, with its arrays and their validity laid out at random.
#pragma once

#include <cstdint>
#include <span>

#include "conformance/harness/array_job.hpp"

namespace cuexpr::conformance {

/// As `ArrayJob::check_everywhere`, for the formula of this seed.
Tally check_language(std::uint64_t seed, std::span<const Dispatch> strategies,
                     DeviceArray<std::byte>& arena, const ArrayJob::Observer& ran);

}  // namespace cuexpr::conformance
