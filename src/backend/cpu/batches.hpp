#pragma once

#include <span>

#include "compiler/batch_arguments.hpp"
#include "backend/host/progress.hpp"

namespace cuexpr::cpu {

/// Uses at most `threads` threads, which is 1 or more.
void run_batch(std::span<const compiler::BatchProgram> entries,
                 const compiler::BatchArguments& arguments, int threads, host::Progress& progress);

}  // namespace cuexpr::cpu
