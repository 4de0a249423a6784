// The CPU back end: the GPU's interpreter, on tiles that stay in the first-level cache.
#pragma once

#include "compiler/program.hpp"

namespace cuexpr::cpu {

void run(const compiler::Program& program, const compiler::Arguments& arguments);

/// An estimate from fixed rates, for choosing between CPU and GPU.
double expected_seconds(const compiler::Program& program, std::int64_t rows);

}  // namespace cuexpr::cpu
