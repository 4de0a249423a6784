// The lifetime of a kernel that was compiled at run time.
#pragma once

#include <cuda_runtime_api.h>
#include <cuexpr/devices.hpp>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/cuda/device/prepared.hpp"
#include "backend/cuda/jit/source.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cuda::jit {

/// A compiled kernel, loaded on one GPU. It is unloaded only after its last launch has finished,
/// and never once a CUDA graph has captured it.
class Kernel : public std::enable_shared_from_this<Kernel> {
 public:
  /// Loads it on the current GPU.
  explicit Kernel(std::vector<char> cubin, const char* name = kernel_name);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  void add_launch(Prepared& prepared, const KernelSource& source,
                  const compiler::Arguments& arguments, const CallOptions& options);
  /// The same with a grid of the caller's choice. Only a source with maps looks at `tiles`.
  void add_launch(Prepared& prepared, const KernelSource& source,
                  const compiler::Arguments& arguments, const Tiles& tiles, std::int64_t blocks,
                  const CallOptions& options);
  /// Records that `stream` has a launch of it queued.
  void note_launch(Stream stream);

  /// Lets its launches have as much dynamic shared memory as the GPU has.
  void allow_all_shared_memory() const;

  [[nodiscard]] const void* entry() const { return entry_; }
  [[nodiscard]] int registers() const { return attributes_.numRegs; }
  [[nodiscard]] int most_threads() const { return attributes_.maxThreadsPerBlock; }
  [[nodiscard]] std::chrono::steady_clock::time_point last_used() const { return last_used_; }
  /// Whether destroying it now would not wait.
  [[nodiscard]] bool is_idle();

 private:
  struct LastLaunch {
    unsigned long long stream_id = 0;
    cudaEvent_t finished = nullptr;
  };

  std::vector<char> cubin_;  // CUDA may read it for as long as the library is loaded
  cudaFuncAttributes attributes_{};
  cudaLibrary_t library_ = nullptr;
  cudaKernel_t entry_ = nullptr;
  std::atomic<std::chrono::steady_clock::time_point> last_used_;

  std::mutex mutex_;
  std::vector<LastLaunch> launches_;
  bool captured_ = false;
};

}  // namespace cuexpr::cuda::jit
