// The three strategies that need no compiler: Switch, Pointers and Virtual.
#pragma once

#include <cuexpr/options.hpp>

#include "backend/cuda/device/prepared.hpp"
#include "backend/cuda/device/tiling.hpp"
#include "backend/cuda/executable.hpp"

namespace cuexpr::cuda {

/// Adds the launches of `prepared.dispatch`.
void add_interpreter(Prepared& prepared, const Executable& executable,
                     const compiler::Arguments& arguments, const CallOptions& options);

/// The tiles that those have, for any window of these arrays.
TileShape interpreter_shape(Dispatch strategy, const Executable& executable,
                            const compiler::Arguments& arguments);

/// The memory for their code and their spills.
LaunchNeeds interpreter_needs(Dispatch strategy, const Executable& executable);

/// Loads the kernels that the strategy would launch, and returns the main one's registers.
int load_interpreter(Dispatch strategy, const Executable& executable);

/// Whether the switch or the pointers can run a program that spreads, on lines of this length.
bool can_hold_lines(Dispatch strategy, const compiler::Program& program,
                    const compiler::Arguments& arguments);

}  // namespace cuexpr::cuda
