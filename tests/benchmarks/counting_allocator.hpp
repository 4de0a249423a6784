// Measures the temporary device memory that calls ask for.
#pragma once

#include <cuexpr/allocator.hpp>

#include <algorithm>
#include <cstddef>

#include "gpu_timing.hpp"

struct CountingAllocator final : cuexpr::Allocator {
  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    void* memory = nullptr;
    suite::check(cudaMallocAsync(&memory, bytes, stream));
    held += bytes;
    peak = std::max(peak, held);
    return memory;
  }
  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) noexcept override {
    cudaFreeAsync(memory, stream);
    held -= bytes;
  }

  std::size_t held = 0;
  std::size_t peak = 0;
};
