// The CPU back end: the GPU's interpreter, on tiles that stay in the first-level cache.
#pragma once

#include "compiler/program.hpp"
#include "backend/host/progress.hpp"

namespace cuexpr::cpu {

/// Uses at most `threads` threads, which is 1 or more.
void run(const compiler::Program& program, const compiler::Arguments& arguments, int threads,
         host::Progress& progress);

/// An estimate from fixed rates, for choosing between CPU and GPU.
double expected_seconds(const compiler::Program& program, std::int64_t rows, int threads);

}  // namespace cuexpr::cpu
