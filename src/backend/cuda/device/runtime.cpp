#include "backend/cuda/device/runtime.hpp"

#include <cuexpr/error.hpp>

#include <cuda.h>
#include <fmt/format.h>

#include <atomic>
#include <bit>

#include <cuexpr/kernels/launch.hpp>
#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/launching.hpp"
#include "support/per_process.hpp"

namespace cuexpr::cuda {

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

bool is_pinned(const void* first, const void* last) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, first), "cudaPointerGetAttributes");
  if (attributes.type != cudaMemoryTypeHost) return false;

  // Only the driver knows where a range ends. It refuses a version newer than its own, as the
  // toolkit's may be.
  constexpr unsigned oldest_driver = 13000;
  void* entry = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuPointerGetAttribute", &entry, oldest_driver,
                                         cudaEnableDefault),
        "cudaGetDriverEntryPointByVersion");
  const auto range_of = [entry](const void* pointer) {
    unsigned long long id = 0;
    const CUresult status = reinterpret_cast<decltype(&cuPointerGetAttribute)>(entry)(
        &id, CU_POINTER_ATTRIBUTE_BUFFER_ID, std::bit_cast<CUdeviceptr>(pointer));
    return status == CUDA_SUCCESS ? std::optional{id} : std::nullopt;
  };
  return range_of(first) && range_of(first) == range_of(last);
}

std::optional<Error> fault_of_kernels() {
  // One bit for each GPU that has passed, since every call asks.
  static constinit std::atomic<std::uint64_t> passed = 0;
  const int device = current_device();
  const std::uint64_t bit = device < 64 ? std::uint64_t{1} << device : 0;
  if ((passed & bit) != 0) return std::nullopt;

  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernels::upload_kernel());
  if (status == cudaSuccess) {
    passed |= bit;
    return std::nullopt;
  }
  cudaGetLastError();
  const std::string cause =
      fmt::format("GPU {} cannot be used: {}", device, cudaGetErrorString(status));
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction &&
      status != cudaErrorUnsupportedPtxVersion) {
    return Error{ErrorKind::Device, cause};
  }
  return Error{ErrorKind::Device, cause,
               fmt::format("cuexpr was built for other GPUs; rebuild it from clean, with "
                           "CUDAARCHS={} in the environment",
                           compute_capability(device))};
}

std::optional<Error> fault_of_memory() {
  const int device = current_device();
  if (device_attribute(cudaDevAttrMemoryPoolsSupported, device) != 0) return std::nullopt;
  return Error{
      ErrorKind::Device,
      fmt::format("GPU {} has no memory pools, which temporary device memory comes from", device),
      "use the CPU; a virtual GPU has them only if its host enables unified memory"};
}

bool is_being_captured(Stream stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture), "cudaStreamIsCapturing");
  return capture != cudaStreamCaptureStatusNone;
}

bool would_spoil_capture(Stream stream) {
  cudaStreamCaptureStatus capture{};
  const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  if (status == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();  // the default stream would wait for a stream that is capturing
    return true;
  }
  check(status, "cudaStreamIsCapturing");
  return capture != cudaStreamCaptureStatusNone;
}

void select_device(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

DeviceScope::DeviceScope(int device) {
  const int current = current_device();
  if (current != device) {
    select_device(device);
    previous_ = current;
  }
}

DeviceScope::~DeviceScope() {
  if (previous_ && cudaSetDevice(*previous_) != cudaSuccess) cudaGetLastError();
}

void* allocate(std::size_t bytes, Stream stream) {
  if (std::optional<Error> fault = fault_of_memory()) throw std::move(*fault);
  const OutsideCapture outside;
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

std::string why_no_device() {
  // CUDA's runtime goes on answering for the parent, but every call that needs a GPU fails.
  static constinit std::atomic<int> first_asker = -1;
  if (first_asker < 0) first_asker = support::fork_count();
  if (first_asker != support::fork_count()) {
    return "this process was forked from one that had started CUDA, which doesn't survive a fork; "
           "start it afresh, as with Python's start method 'spawn'";
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "CUDA sees no device";
  cudaGetLastError();
  int driver_version = 0;
  if (cudaDriverGetVersion(&driver_version) == cudaSuccess && driver_version == 0) {
    return "no NVIDIA driver is installed";
  }
  if (status == cudaErrorInitializationError)
    return "CUDA cannot start, as in a process that was forked from one that had started it";
  return fmt::format("cudaGetDeviceCount failed: {}", cudaGetErrorString(status));
}

std::vector<GpuInfo> list_devices() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  std::vector<GpuInfo> found;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, index), "cudaGetDeviceProperties");
    found.push_back({index, device.name, 10 * device.major + device.minor,
                     device.multiProcessorCount, device.totalGlobalMem});
  }
  return found;
}

void wait_for(Stream stream) {
  const OutsideCapture outside;
  check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

}  // namespace cuexpr::cuda
