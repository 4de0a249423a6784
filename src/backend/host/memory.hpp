// Host memory for temporary results.
#pragma once

#include <cstddef>
#include <memory>

#include "plan/plan.hpp"

namespace cuexpr::host {

/// Uninitialised, and null for no bytes. Throws an Error if there is not enough.
std::shared_ptr<void> allocate(std::size_t bytes);

/// Allocates a plan's temporaries, and gives its passes their addresses.
[[nodiscard]] std::shared_ptr<void> place_temporaries(plan::Plan& plan);

}  // namespace cuexpr::host
