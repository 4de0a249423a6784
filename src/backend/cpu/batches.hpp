// Runs a batch on the CPU, each program as it would run alone.
#pragma once

#include <span>

#include "backend/host/progress.hpp"
#include "compiler/batch_arguments.hpp"

namespace cuexpr::cpu {

/// Uses at most `threads` threads, which is 1 or more.
void run_batch(std::span<const compiler::BatchProgram> entries,
               const compiler::BatchArguments& arguments, int threads, host::Progress& progress);

}  // namespace cuexpr::cpu
