// What the CUDA back end keeps beside each program: its compiled kernels, and its trees.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "backend/cuda/jit/line_layout.hpp"
#include "plan/plan.hpp"
#include "support/recent_cache.hpp"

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

/// Tells apart the line kernels that end with one program.
struct FusionKey {
  std::vector<std::uint64_t> programs;  ///< Their serial numbers.
  std::vector<plan::LineGroup::Member> members;
  jit::LineLayout layout;

  bool operator==(const FusionKey&) const = default;
};

/// A program, and what the GPU strategies make from it when they first need it.
struct Executable {
  explicit Executable(const std::shared_ptr<const plan::SharedProgram>& shared)
      : program(shared->program()), owner(shared) {}

  const compiler::Program& program;
  std::weak_ptr<const void> owner;  ///< Locking it keeps this object alive.
  static inline std::atomic<std::uint64_t> count = 0;
  const std::uint64_t serial = count++;  ///< Unlike an address, it is never used again.
  mutable jit::Tiers jit;
  support::RecentCache<FusionKey, jit::Tiers> fusions{16};
  mutable std::once_flag trees_built;
  mutable compiler::Bytecode trees;
};

inline const Executable& executable_of(const plan::Pass& pass) {
  return pass.shared->attachment<Executable>(pass.shared);
}

}  // namespace cuexpr::cuda
