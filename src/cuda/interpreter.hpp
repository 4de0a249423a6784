// The three strategies that need no compiler: Switch, Pointers and Virtual.
#pragma once

#include <cuexpr/options.hpp>

#include "cuda/executable.hpp"
#include "cuda/prepared.hpp"

namespace cuexpr::cuda {

Prepared prepare_interpreter(Dispatch strategy, const Executable& executable,
                             const compiler::Arguments& arguments, const CallOptions& options);

/// Loads the kernels that the strategy would launch, and returns the main one's registers.
int load_interpreter(Dispatch strategy, const Executable& executable);

}  // namespace cuexpr::cuda
