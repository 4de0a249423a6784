// The CUDA runtime as the back end uses it: devices, memory and streams. A failure throws an Error.
#pragma once

#include <cuexpr/detail/device_buffer.hpp>
#include <cuexpr/detail/stream_event.hpp>
#include <cuexpr/error.hpp>
#include <cuexpr/options.hpp>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cuda {

/// Why there is no GPU to use, or an empty string.
std::string why_no_device();
std::vector<GpuInfo> list_devices();

int current_device();

/// What keeps the current GPU from running the library's kernels, if anything.
std::optional<Error> fault_of_kernels();

/// What keeps it from lending temporary memory, if anything.
std::optional<Error> fault_of_memory();

bool is_being_captured(Stream stream);
/// Whether a CUDA graph is being captured that a wait for `stream` would spoil.
bool would_spoil_capture(Stream stream);

/// The GPU that can use `pointer` in a kernel, or nothing for ordinary host memory.
std::optional<int> device_of(const void* pointer);

/// Whether the bytes lie in one range of host memory that a copy engine can reach. It cannot cross
/// from one such range to the next.
bool is_pinned(const void* first, const void* last);

/// For the library's own threads. Going back to GPU 0 afterwards would create a context there.
void select_device(int device);

/// In its scope, this thread's calls of CUDA cannot spoil a graph that is being captured on a
/// stream that they don't use.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// The same, with a GPU made current.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  OutsideCapture outside_;
  std::optional<int> previous_;
};

void* allocate(std::size_t bytes, Stream stream);
void release(void* memory, int device, Stream stream) noexcept;
/// Waits for the work queued on `stream`.
void wait_for(Stream stream);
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

/// The current GPU's stream for uploads that outlive a call, when the caller's stream may be gone.
Stream upload_stream();

std::unique_ptr<detail::StreamEvent> make_event(int device, Stream stream);

}  // namespace cuexpr::cuda
