// The public functions and classes for devices, their memory and their streams.
#include <cuexpr/detail/device_buffer.hpp>
#include <cuexpr/detail/nvrtc_folders.hpp>
#include <cuexpr/detail/stream_event.hpp>
#include <cuexpr/devices.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <cstddef>
#include <utility>

#include "backend/gpu.hpp"
#include "backend/host/threads.hpp"
#include "support/exiting.hpp"

namespace cuexpr {

int cpu_threads() { return host::thread_count(0); }

std::string why_no_gpu() {
  const backend::GpuBackend* gpu = backend::gpu_backend();
  return gpu != nullptr ? gpu->why_unusable() : "cuexpr was built without CUDA";
}

std::vector<GpuInfo> gpus() {
  return why_no_gpu().empty() ? backend::gpu_backend()->list_gpus() : std::vector<GpuInfo>{};
}

std::string describe_devices() {
  const int threads = cpu_threads();
  std::string text = fmt::format("cpu: {} thread{}, {}\n", threads, threads == 1 ? "" : "s",
                                 backend::describe_cpu());
  const backend::GpuBackend* backend = backend::gpu_backend();
  const std::vector<GpuInfo> found = gpus();
  for (const GpuInfo& gpu : found) {
    text +=
        fmt::format("gpu {}: {}, compute capability {}.{}, {} multiprocessors, {:.1f} GiB\n",
                    gpu.index, gpu.name, gpu.compute_capability / 10, gpu.compute_capability % 10,
                    gpu.multiprocessors, static_cast<double>(gpu.memory_bytes) / 0x1p30);
    if (const std::string why = backend->why_unusable(gpu.index); !why.empty())
      text += fmt::format("  {}\n", why);
  }
  if (found.empty()) text += fmt::format("gpu: none ({})\n", why_no_gpu());
  if (backend != nullptr) text += fmt::format("compiler: {}\n", backend->describe_compiler());
  return text;
}

void synchronize(Stream stream) { backend::require_gpu().synchronize(stream); }

namespace detail {
namespace {

void require_same_count(std::size_t host, std::size_t device) {
  if (host == device) return;
  throw Error{ErrorKind::Shape,
              fmt::format("cannot copy between {} elements on the host and {} on the device", host,
                          device)};
}

void copy_and_wait(void* target, const void* source, std::size_t bytes, int device, Stream stream) {
  if (bytes > 0) backend::require_gpu().copy_and_wait(target, source, bytes, device, stream);
}

}  // namespace

DeviceBuffer::DeviceBuffer(std::size_t count, std::size_t element_bytes, Stream stream,
                           Allocator* allocator)
    : count_(count), element_bytes_(element_bytes), stream_(stream), allocator_(allocator) {
  if (count == 0) return;
  std::ptrdiff_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes)) {
    throw Error{ErrorKind::OutOfMemory,
                fmt::format("no memory can hold {} elements of {} bytes", count, element_bytes)};
  }
  const backend::GpuBackend& gpu = backend::require_gpu();
  device_ = gpu.current_gpu();
  data_ = allocator != nullptr ? allocator->allocate(bytes, stream) : gpu.allocate(bytes, stream);
  if (data_ == nullptr) {
    throw Error{ErrorKind::OutOfMemory,
                fmt::format("the caller's allocator gave null for {} bytes", bytes)};
  }
}

DeviceBuffer::~DeviceBuffer() {
  if (data_ == nullptr || support::is_exiting()) return;
  if (allocator_ != nullptr) {
    allocator_->deallocate(data_, count_ * element_bytes_, stream_);
  } else {
    backend::gpu_backend()->release(data_, device_, stream_);
  }
}

void DeviceBuffer::upload(const void* source, std::size_t count) {
  require_same_count(count, count_);
  copy_and_wait(data_, source, count * element_bytes_, device_, stream_);
}

void DeviceBuffer::download(void* destination, std::size_t count) const {
  require_same_count(count, count_);
  copy_and_wait(destination, data_, count * element_bytes_, device_, stream_);
}

std::unique_ptr<StreamEvent> record_event(int gpu, Stream stream) {
  return backend::require_gpu().record_event(gpu, stream);
}

void set_nvrtc_folders(std::vector<std::string> folders) {
  if (const auto* gpu = backend::gpu_backend()) gpu->search_for_compiler_in(std::move(folders));
}

int current_gpu() { return backend::require_gpu().current_gpu(); }

void select_gpu(int gpu) { backend::require_gpu().select_gpu(gpu); }

}  // namespace detail
}  // namespace cuexpr
