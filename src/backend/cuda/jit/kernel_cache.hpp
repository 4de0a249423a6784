#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "backend/cuda/jit/kernel.hpp"

namespace cuexpr::cuda::jit {

/// Compiled kernels by their source. Beyond its capacity it drops the longest unused, but none
/// that a thread holds or that a GPU has yet to finish.
class KernelCache {
 public:
  explicit KernelCache(std::size_t capacity) : capacity_(capacity) {}

  /// The kernel for the current GPU, compiled now if need be.
  std::shared_ptr<Kernel> get(const std::string& source, const std::stop_token& stop = {});

 private:
  using Kernels = std::map<std::pair<int, std::string>, std::shared_ptr<Kernel>>;

  Kernels take_surplus();

  std::size_t capacity_;
  std::mutex mutex_;
  Kernels kernels_;
};

}  // namespace cuexpr::cuda::jit
