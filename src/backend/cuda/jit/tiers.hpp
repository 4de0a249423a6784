// Moves a program from the interpreter to a compiled kernel.
#pragma once

#include <functional>
#include <memory>

#include "backend/cuda/executable.hpp"

namespace cuexpr::cuda::jit {

struct Ready {
  std::shared_ptr<Kernel> kernel;  ///< For the current GPU, or null.
  std::shared_ptr<const KernelSource> source;
};

/// What may become a kernel: one program, or a group of them.
struct Candidate {
  Tiers& tiers;
  std::weak_ptr<const void>
      owner;  ///< Locking it keeps alive the tiers, and what `generate` reads.
  std::function<KernelSource()> generate;
};

Candidate candidate_of(const Executable& executable);

/// Waits for the compiler if need be.
Ready compile_now(const Candidate& candidate);

/// Never waits. Without a kernel, it adds up the time that interpreting loses, and once that
/// exceeds the cost of compiling, has the kernel compiled in the background.
Ready use_or_request(const Candidate& candidate, double seconds_lost, double seconds_to_compile);

}  // namespace cuexpr::cuda::jit
