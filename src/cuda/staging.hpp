#pragma once

#include <cuexpr/options.hpp>

#include <span>

#include "cuda/executable.hpp"

namespace cuexpr::cuda {

/// One of the arrays in a call's Arguments.
struct ArrayArgument {
  compiler::Argument argument;
  std::size_t element_bytes = 0;
  bool on_host = false;
};

/// Runs a program on the GPU with some arrays in host memory. They pass through a bounded amount
/// of device memory, a run of rows at a time. Returns when the outputs are written.
Dispatch run_staged(const Executable& executable, const compiler::Arguments& arguments,
                    std::span<const ArrayArgument> arrays, const CallOptions& options);

/// An estimate from fixed rates, starting CUDA included, for choosing between CPU and GPU.
double expected_staged_seconds(const compiler::Program& program, std::int64_t rows);

}  // namespace cuexpr::cuda
