// Estimates, from fixed rates measured on Hopper, of what compiling a program costs and saves.
#pragma once

#include <cstdint>

#include "compiler/program.hpp"

namespace cuexpr::cuda::jit {

/// How much sooner a compiled kernel would finish `rows` rows. It is 0 for a program that the
/// interpreter already runs at the speed of memory.
double seconds_saved(const compiler::Program& program, std::int64_t rows);

/// The same, if the program is one of a line kernel's: that also saves its launches and most of its
/// traffic.
double seconds_saved_by_fusing(const compiler::Program& program, std::int64_t rows);

double seconds_to_compile(const compiler::Program& program);

}  // namespace cuexpr::cuda::jit
