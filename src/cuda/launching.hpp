// What the strategies share in starting a kernel.
#pragma once

#include <cuda_runtime_api.h>
#include <cuexpr/device_array.hpp>

#include <cstddef>
#include <span>

#include "compiler/program.hpp"

namespace cuexpr::cuda {

/// Launches a kernel that has one parameter.
void launch(const void* entry, dim3 blocks, dim3 threads, std::size_t shared_bytes, void* argument,
            Stream stream);

/// Queues a copy of `bytes`, a multiple of 8 of them, to new device memory, and never waits.
DeviceArray<std::byte> upload(std::span<const std::byte> bytes, Stream stream);

/// Loads a kernel on the current GPU, and returns the registers that a thread of it uses.
int load_kernel(const void* entry);

/// Whether every array starts where a 16-byte access can.
bool is_aligned(const compiler::Arguments& arguments);

int device_attribute(cudaDeviceAttr attribute, int device);

}  // namespace cuexpr::cuda
