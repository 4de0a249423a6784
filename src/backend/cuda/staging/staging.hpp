// Runs a pass on the GPU although some of its arrays are on the host.
#pragma once

#include <cuexpr/options.hpp>

#include "backend/cuda/executable.hpp"
#include "backend/host/progress.hpp"

namespace cuexpr::cuda {

/// Runs a program on the GPU with some arrays in host memory. They pass through a bounded amount
/// of device memory, a piece at a time. Returns when the outputs are written.
Dispatch run_staged(const Executable& executable, const compiler::Arguments& given,
                    const CallOptions& options, host::Progress& progress);

/// An estimate from fixed rates, for choosing between CPU and GPU.
double expected_staged_seconds(const compiler::Program& program,
                               const compiler::Arguments& arguments, int threads);

}  // namespace cuexpr::cuda
