// What the tests of streams, graphs and memory need from the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/allocator.hpp>
#include <cuexpr/options.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>

namespace cuexpr::testing {

inline constexpr std::array every_strategy{Dispatch::Switch, Dispatch::Pointers, Dispatch::Virtual,
                                           Dispatch::Jit};

struct OwnStream {
  OwnStream() { REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { cudaStreamDestroy(stream); }

  Stream stream = nullptr;
};

/// What `work` queues on a stream. The capture fails if `work` waits for the GPU.
class CapturedGraph {
 public:
  template <class Work>
  CapturedGraph(Stream stream, const Work& work) : stream_(stream) {
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK_NOTHROW(work());
    REQUIRE(cudaStreamEndCapture(stream, &graph_) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&runnable_, graph_) == cudaSuccess);
  }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() {
    cudaGraphExecDestroy(runnable_);
    cudaGraphDestroy(graph_);
  }

  void launch() const { REQUIRE(cudaGraphLaunch(runnable_, stream_) == cudaSuccess); }

 private:
  Stream stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
};

/// It has a pool of its own, so that an allocation that bypasses it shows in the default pool, and
/// it poisons what it gives out.
class CountingAllocator final : public Allocator {
 public:
  CountingAllocator() {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    REQUIRE(cudaMemPoolCreate(&pool_, &properties) == cudaSuccess);
  }
  CountingAllocator(const CountingAllocator&) = delete;
  CountingAllocator& operator=(const CountingAllocator&) = delete;
  ~CountingAllocator() override { cudaMemPoolDestroy(pool_); }

  void* allocate(std::size_t bytes, Stream stream) override {
    void* memory = nullptr;
    if (allocations == most_allocations ||
        cudaMallocFromPoolAsync(&memory, bytes, pool_, stream) != cudaSuccess) {
      throw std::bad_alloc{};
    }
    cudaMemsetAsync(memory, 0xa5, bytes, stream);
    ++allocations;
    bytes_held += bytes;
    most_bytes_held = std::max(most_bytes_held, bytes_held);
    return memory;
  }
  void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept override {
    if (cudaFreeAsync(memory, stream) == cudaSuccess) bytes_held -= bytes;
  }

  int most_allocations = -1;  ///< It refuses any more. Negative for no limit.
  int allocations = 0;
  std::size_t bytes_held = 0;
  std::size_t most_bytes_held = 0;

 private:
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace cuexpr::testing
