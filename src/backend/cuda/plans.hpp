// Runs the passes of a call's plan on the current GPU.
#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace cuexpr::cuda {

/// With all arrays on the device it only queues the work. Otherwise it waits for the outputs.
CallInfo run_plan(plan::Plan& plan, CallOptions options);

WarmInfo warm_up_plan(const plan::Plan& plan, Dispatch dispatch);

/// With `Dispatch::Auto`, the result stays with the tier that is ready now.
std::unique_ptr<backend::PreparedPlan> prepare_plan(plan::Plan plan, CallOptions options);

}  // namespace cuexpr::cuda
