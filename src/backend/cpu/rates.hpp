// Estimates of the CPU's time, for choosing a device and a number of threads.
#pragma once

#include <cstdint>

#include "compiler/program.hpp"

namespace cuexpr::cpu {

/// How many threads, from 1 to `most`, would each get enough work to pay for waking it.
int worthwhile_threads(const compiler::Program& program, std::int64_t rows, int most);

/// An estimate for choosing between the CPU and a GPU.
double expected_seconds(const compiler::Program& program, std::int64_t rows, int threads);

}  // namespace cuexpr::cpu
