#pragma once

#include <cuexpr/formula.hpp>

#include <span>

#include "runtime/passes.hpp"

namespace cuexpr::runtime {

/// Chooses one device for a call, and runs its passes there.
CallInfo execute(std::span<const Pass> passes, const CallOptions& options);

/// Chooses as `execute` does, and makes the kernels ready without running them.
WarmInfo warm_up(std::span<const Pass> passes, const CallOptions& options);

}  // namespace cuexpr::runtime
