// All that the rest of the library asks of CUDA. A build without CUDA links absent.cpp instead.
#pragma once

#include <cuexpr/devices.hpp>
#include <cuexpr/formula.hpp>

#include <cstddef>
#include <optional>

#include "cuda/executable.hpp"
#include "cuda/prepared.hpp"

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

/// Whether `main` has returned, or has called `exit`. From then on CUDA is left alone.
bool is_exiting() noexcept;

/// Chooses the strategy for a program whose arrays are all on the current GPU, and queues uploads.
Prepared prepare(const Executable& executable, const compiler::Arguments& arguments,
                 const CallOptions& options);
/// Queues its kernels, and does nothing else.
void start(const Prepared& prepared, Stream stream);
/// Keeps a compiled kernel loaded until what is queued on `stream` has run.
void retire(const Prepared& prepared, Stream stream);

/// All three. Returns the strategy.
inline Dispatch run(const Executable& executable, const compiler::Arguments& arguments,
                    const CallOptions& options) {
  const Prepared prepared = prepare(executable, arguments, options);
  start(prepared, options.stream);
  retire(prepared, options.stream);
  return prepared.dispatch;
}

/// Whether a compiled kernel is ready on the current GPU.
bool is_compiled(const Executable& executable);

/// Compiles and loads, on the current GPU, what `run` needs.
WarmInfo warm_up(const Executable& executable, Dispatch dispatch);

}  // namespace cuexpr::cuda
