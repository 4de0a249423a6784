#pragma once

#include <cuexpr/formula.hpp>

#include "plan/plan.hpp"

namespace cuexpr::runtime {

/// Chooses one device for a call, and runs its passes there.
CallInfo execute(Plan plan, const CallOptions& options);

/// Chooses as `execute` does, and makes the kernels ready without running them.
WarmInfo warm_up(const Plan& plan, const CallOptions& options);

}  // namespace cuexpr::runtime
