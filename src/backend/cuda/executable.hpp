// What the CUDA back end keeps beside each program: its compiled kernels, and its trees.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "plan/plan.hpp"

namespace cuexpr::cuda {

namespace jit {
struct KernelSource;
class Kernel;

/// How far one program has come on the way to a compiled kernel, on one GPU.
struct Tier {
  std::weak_ptr<Kernel> kernel;  ///< The cache owns it, so that the cache's bound holds.
  std::weak_ptr<void> request;   ///< Lives while a background compile is queued or running.
  double seconds_lost = 0;       ///< By interpreting, since the last request.
};

struct Tiers {
  std::mutex mutex;
  std::shared_ptr<const KernelSource> source;
  std::map<int, Tier> by_gpu;
  bool refused = false;  ///< Compiling in the background failed, and is not tried again.
};
}  // namespace jit

/// A program, and what the GPU strategies make from it when they first need it.
struct Executable {
  explicit Executable(const std::shared_ptr<const plan::SharedProgram>& shared)
      : program(shared->program()), owner(shared) {}

  const compiler::Program& program;
  std::weak_ptr<const void> owner;  ///< Locking it keeps this object alive.
  mutable jit::Tiers jit;
  mutable std::once_flag trees_built;
  mutable compiler::Bytecode trees;
};

inline const Executable& executable_of(const plan::Pass& pass) {
  return pass.shared->attachment<Executable>(pass.shared);
}

}  // namespace cuexpr::cuda
