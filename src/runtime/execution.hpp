#pragma once

#include <cuexpr/formula.hpp>

#include <optional>
#include <span>

#include "runtime/passes.hpp"

namespace cuexpr::runtime {

/// The GPU on which a call runs, or nothing for the CPU.
std::optional<int> choose_gpu(std::span<const Pass> passes, const CallOptions& options);

/// Chooses one device for a call, and runs its passes there.
CallInfo execute(std::span<const Pass> passes, const CallOptions& options);

/// Chooses as `execute` does, and makes the kernels ready without running them.
WarmInfo warm_up(std::span<const Pass> passes, const CallOptions& options);

}  // namespace cuexpr::runtime
