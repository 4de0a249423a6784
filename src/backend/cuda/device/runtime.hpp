// All that the rest of the library asks of CUDA. A build without CUDA links absent.cpp instead.
#pragma once

#include <cuexpr/devices.hpp>
#include <cuexpr/error.hpp>
#include <cuexpr/formula.hpp>

#include <cstddef>
#include <optional>

#include "backend/cuda/executable.hpp"
#include "backend/cuda/device/prepared.hpp"

namespace cuexpr::cuda {

/// Throws an error that says why, if there is no GPU.
void require_gpu();

int current_device();

/// What keeps the current GPU from running the library's kernels, if anything.
std::optional<Error> fault_of_kernels();

/// What keeps it from lending temporary memory, if anything.
std::optional<Error> fault_of_memory();

/// Whether a CUDA graph is being captured that a wait for `stream` would spoil.
bool is_capturing(Stream stream);

/// The GPU that can use `pointer` in a kernel, or nothing for ordinary host memory.
std::optional<int> device_of(const void* pointer);

/// Whether the bytes lie in one range of host memory that a copy engine can reach. It cannot cross
/// from one such range to the next.
bool is_pinned(const void* first, const void* last);

/// For the library's own threads. Going back to GPU 0 afterwards would create a context there.
void select_device(int device);

/// Makes a GPU current for a scope. Meanwhile, this thread's calls of CUDA cannot spoil a graph
/// that is being captured on a stream that they don't use.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();  // NOLINT(performance-trivially-destructible): it is, only without CUDA

 private:
  std::optional<int> previous_;
  int capture_mode_ = 0;
};

void* allocate(std::size_t bytes, Stream stream);
void release(void* memory, int device, Stream stream) noexcept;
/// Queues a copy in any direction.
void copy(void* target, const void* source, std::size_t bytes, Stream stream);

struct Lines {
  void* first;
  std::size_t pitch;
};
void copy_lines(Lines target, Lines source, std::size_t count, std::size_t line_bytes,
                Stream stream);

/// From the call's allocator, or else from a pool that keeps some for the next call.
detail::DeviceBuffer working_memory(std::size_t bytes, const CallOptions& options);

/// Whether `main` has returned, or has called `exit`. From then on CUDA is left alone.
bool is_exiting() noexcept;
/// Runs `action` just before that, while CUDA and NVRTC still work. There is room for a few.
void at_main_exit(void (*action)());

inline Dispatch interpreting_strategy(Dispatch asked) {
  return asked == Dispatch::Auto ? Dispatch::Switch : asked;
}

/// A bound on the device memory that `prepare` takes for a window, in any tier.
struct LaunchNeeds {
  double fixed_bytes = 0;
  double row_bytes = 0;
};
LaunchNeeds launch_needs(const Executable& executable, const compiler::Arguments& arguments,
                         Dispatch dispatch);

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
