#include "cuda/api.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include "cuda/check.hpp"

namespace cuexpr {
namespace cuda {

void check(cudaError_t status, std::string_view call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the host program's next check would find our failure
  throw Error{status == cudaErrorMemoryAllocation ? ErrorKind::OutOfMemory : ErrorKind::Device,
              fmt::format("{} failed: {} ({})", call, cudaGetErrorString(status),
                          cudaGetErrorName(status))};
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

std::optional<int> device_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
  if (attributes.type == cudaMemoryTypeUnregistered) return std::nullopt;
  return attributes.type == cudaMemoryTypeDevice ? attributes.device : current_device();
}

bool is_pinned(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeHost;
}

void select_device(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

DeviceScope::DeviceScope(int device) {
  const int current = current_device();
  if (current == device) return;
  select_device(device);
  previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ && cudaSetDevice(*previous_) != cudaSuccess) cudaGetLastError();
}

void* allocate(std::size_t bytes, Stream stream) {
  void* memory = nullptr;
  if (const cudaError_t status = cudaMallocAsync(&memory, bytes, stream); status != cudaSuccess) {
    check(status, fmt::format("cudaMallocAsync of {} bytes", bytes));
  }
  return memory;
}

void release(void* memory, int device, Stream stream) noexcept {
  try {
    const DeviceScope scope{device};
    check(cudaFreeAsync(memory, stream), "cudaFreeAsync");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // It fails only when CUDA has shut down or is broken for good, and the memory is gone with it.
  }
}

void copy(void* target, const void* source, std::size_t bytes, Stream stream) {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
}

void copy_lines(Lines target, Lines source, std::size_t count, std::size_t line_bytes,
                Stream stream) {
  if (count == 1) return copy(target.first, source.first, line_bytes, stream);
  check(cudaMemcpy2DAsync(target.first, target.pitch, source.first, source.pitch, line_bytes, count,
                          cudaMemcpyDefault, stream),
        "cudaMemcpy2DAsync");
}

}  // namespace cuda

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "CUDA sees no device";
  cudaGetLastError();
  int driver_version = 0;
  if (cudaDriverGetVersion(&driver_version) == cudaSuccess && driver_version == 0) {
    return "no NVIDIA driver is installed";
  }
  return fmt::format("cudaGetDeviceCount failed: {}", cudaGetErrorString(status));
}

std::vector<GpuInfo> gpus() {
  if (!why_no_gpu().empty()) return {};
  int count = 0;
  cuda::check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  std::vector<GpuInfo> found;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp device{};
    cuda::check(cudaGetDeviceProperties(&device, index), "cudaGetDeviceProperties");
    found.push_back({index, device.name, 10 * device.major + device.minor,
                     device.multiProcessorCount, device.totalGlobalMem});
  }
  return found;
}

void synchronize(Stream stream) {
  cuda::require_gpu();
  cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

}  // namespace cuexpr
