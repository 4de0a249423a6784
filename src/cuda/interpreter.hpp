// The three strategies that need no compiler: Switch, Pointers and Virtual.
#pragma once

#include <cuexpr/options.hpp>

#include "cuda/executable.hpp"

namespace cuexpr::cuda {

void interpret(Dispatch strategy, const Executable& executable,
               const compiler::Arguments& arguments, Stream stream);

/// Loads the kernel that `interpret` would launch, and returns its registers.
int load_interpreter(Dispatch strategy, const Executable& executable);

}  // namespace cuexpr::cuda
