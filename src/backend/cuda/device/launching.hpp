// What the strategies share in starting a kernel.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>
#include <vector>

#include "backend/cuda/device/prepared.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cuda {

void launch(const Launch& launch, Stream stream);

template <class Parameter>
std::vector<std::byte> bytes_of(const Parameter& parameter) {
  const std::span bytes = std::as_bytes(std::span{&parameter, 1});
  return {bytes.begin(), bytes.end()};
}

/// Device memory that lives as long as `prepared`.
void* allocate_for(Prepared& prepared, std::size_t bytes, const CallOptions& options);

/// The same, but `reused` serves again if it is large enough.
void* reuse_for(Prepared& prepared, ReusedMemory& reused, std::size_t bytes,
                const CallOptions& options);

/// Queues a copy of `bytes`, a multiple of 8 of them, to such memory, and never waits.
const void* upload_for(Prepared& prepared, std::span<const std::byte> bytes,
                       const CallOptions& options);

/// Loads a kernel on the current GPU, and returns the registers that a thread of it uses.
int load_kernel(const void* entry);

/// Whether every plain array starts where a 16-byte access can.
bool is_aligned(const compiler::Arguments& arguments);

int device_attribute(cudaDeviceAttr attribute, int device);
/// As in `sm_90`.
int compute_capability(int device);
/// Whether the current GPU can run a cluster of eight blocks, each on a multiprocessor of its own.
bool has_clusters();

}  // namespace cuexpr::cuda
