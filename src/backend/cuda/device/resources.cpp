// What the library keeps on each GPU for as long as the process lives: a pool of memory for its
// calls, and a stream for uploads.
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/runtime.hpp"

namespace cuexpr::cuda {
namespace {

/// CUDA's default pool gives memory back to the driver at every wait, which would cost a reduction
/// more than its kernels do.
class PoolAllocator final : public Allocator {
 public:
  explicit PoolAllocator(int device) : device_(device) {
    if (std::optional<Error> fault = fault_of_memory()) throw std::move(*fault);
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    check(cudaMemPoolCreate(&pool_, &properties), "cudaMemPoolCreate");
    std::uint64_t kept_bytes = CallOptions{}.working_bytes;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
          "cudaMemPoolSetAttribute");
  }

  void* allocate(std::size_t bytes, Stream stream) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream);
    if (status != cudaSuccess) check(status, fmt::format("cudaMallocAsync of {} bytes", bytes));
    return memory;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Stream stream) noexcept override {
    release(memory, device_, stream);
  }

 private:
  int device_;
  cudaMemPool_t pool_ = nullptr;
};

/// With cudaStreamPerThread instead, threads that end together can deadlock in the driver.
struct UploadStream {
  explicit UploadStream(int /*device*/) {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  }

  Stream stream = nullptr;
};

/// Made at its first use, and never destroyed, since CUDA cannot be called while the process exits.
template <class Resource>
Resource& of_current_device() {
  static std::mutex mutex;
  static auto* const resources = new std::map<int, Resource>;
  const int device = current_device();
  const std::scoped_lock lock{mutex};
  return resources->try_emplace(device, device).first->second;
}

}  // namespace

detail::DeviceBuffer working_memory(std::size_t bytes, const CallOptions& options) {
  if (bytes == 0) return {};
  return {bytes, 1, options.stream,
          options.allocator != nullptr ? options.allocator : &of_current_device<PoolAllocator>()};
}

Stream upload_stream() { return of_current_device<UploadStream>().stream; }

}  // namespace cuexpr::cuda
