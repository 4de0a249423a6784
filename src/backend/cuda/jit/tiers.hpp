// Moves a program from the interpreter to a compiled kernel.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/cuda/executable.hpp"

namespace cuexpr::cuda::jit {

struct Ready {
  std::shared_ptr<Kernel> kernel;  ///< For the current GPU, or null.
  std::shared_ptr<const KernelSource> source;
};

/// Waits for the compiler if need be.
Ready compile_now(const Executable& executable);

/// Never waits. Without a kernel, it counts the time that interpreting `rows` rows loses, and once
/// that exceeds the cost of compiling, has the kernel compiled in the background.
Ready use_or_request(const Executable& executable, std::int64_t rows);

}  // namespace cuexpr::cuda::jit
