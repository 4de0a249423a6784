#pragma once

#include <cuexpr/options.hpp>

#include <optional>

#include "runtime/plan.hpp"

namespace cuexpr::runtime {

/// The GPU on which a call runs, or nothing for the CPU. Throws for options that cannot be met.
std::optional<int> choose_gpu(const Plan& plan, const CallOptions& options);

}  // namespace cuexpr::runtime
