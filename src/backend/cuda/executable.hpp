#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "compiler/program.hpp"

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
  std::map<int, Tier> tiers;  ///< By GPU.
  bool refused = false;       ///< Compiling in the background failed, and is not tried again.
};
}  // namespace jit

/// A program, and what the GPU strategies make from it when they first need it.
struct Executable : std::enable_shared_from_this<Executable> {
  explicit Executable(compiler::Program compiled) : program(std::move(compiled)) {}

  compiler::Program program;
  mutable jit::Tiers jit;
  mutable std::once_flag trees_built;
  mutable compiler::Bytecode trees;
};

}  // namespace cuexpr::cuda
