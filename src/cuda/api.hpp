// All that the rest of the library asks of CUDA. A build without CUDA links absent.cpp instead.
#pragma once

#include <cuexpr/devices.hpp>
#include <cuexpr/formula.hpp>

#include <cstddef>
#include <optional>

#include "cuda/executable.hpp"

namespace cuexpr::cuda {

/// Throws an error that says why, if there is no GPU.
void require_gpu();

int current_device();
/// The GPU that can use `pointer` in a kernel, or nothing for ordinary host memory.
std::optional<int> device_of(const void* pointer);

/// Makes a GPU current for a scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();  // NOLINT(performance-trivially-destructible): it is, only without CUDA

 private:
  std::optional<int> previous_;
};

void* allocate(std::size_t bytes, Stream stream);
void release(void* memory, int device, Stream stream) noexcept;
/// Queues a copy in any direction.
void copy(void* target, const void* source, std::size_t bytes, Stream stream);

/// Queues a program whose arrays are all on the current GPU. Returns the strategy that runs it.
Dispatch run(const Executable& executable, const compiler::Arguments& arguments,
             const CallOptions& options);

/// Compiles and loads, on the current GPU, what `run` needs.
WarmInfo warm_up(const Executable& executable, Dispatch dispatch);

}  // namespace cuexpr::cuda
