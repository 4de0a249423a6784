// The device memory that calls use for themselves. CUDA's default pool gives memory back to the
// driver at every wait, which would cost a reduction more than its kernels do.
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/device/check.hpp"

namespace cuexpr::cuda {
namespace {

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

/// Never destroyed, since CUDA cannot be called while the process exits.
Allocator& pool_of(int device) {
  static std::mutex mutex;
  static auto* const pools = new std::map<int, PoolAllocator>;
  const std::scoped_lock lock{mutex};
  return pools->try_emplace(device, device).first->second;
}

}  // namespace

detail::DeviceBuffer working_memory(std::size_t bytes, const CallOptions& options) {
  if (bytes == 0) return {};
  return {bytes, 1, options.stream,
          options.allocator != nullptr ? options.allocator : &pool_of(current_device())};
}

}  // namespace cuexpr::cuda
