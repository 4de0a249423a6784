// Compiled kernels by their source, so that formulas of one form share a kernel.
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>

#include "backend/cuda/jit/kernel.hpp"
#include "support/recent_cache.hpp"

namespace cuexpr::cuda::jit {

/// Beyond its capacity it drops the longest unused, but none that a thread holds or that a GPU has
/// yet to finish.
class KernelCache {
 public:
  explicit KernelCache(std::size_t capacity) : kernels_(capacity) {}

  /// The kernel for the current GPU, compiled now if need be.
  std::shared_ptr<Kernel> get(const std::string& source, const std::stop_token& stop = {});

 private:
  support::RecentCache<std::pair<int, std::string>, Kernel> kernels_;
};

/// The process's one. It is never destroyed, since CUDA cannot be called while the process exits.
KernelCache& shared_kernels();

}  // namespace cuexpr::cuda::jit
