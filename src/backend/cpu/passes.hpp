// Runs one pass on the CPU, with the GPU's bytecode, on tiles that stay in the first-level cache.
#pragma once

#include "backend/host/progress.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cpu {

/// Uses at most `threads` threads, which is 1 or more.
void run(const compiler::Program& program, const compiler::Arguments& arguments, int threads,
         host::Progress& progress);

}  // namespace cuexpr::cpu
