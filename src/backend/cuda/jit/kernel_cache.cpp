#include "backend/cuda/jit/kernel_cache.hpp"

#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/jit/nvrtc.hpp"

namespace cuexpr::cuda::jit {

std::shared_ptr<Kernel> KernelCache::get(const std::string& source, const std::stop_token& stop) {
  const int device = current_device();
  const std::pair key{device, source};
  if (std::shared_ptr<Kernel> found = kernels_.find(key)) return found;

  // Outside the cache's lock, so that no other thread's launch waits for the compiler.
  auto compiled =
      std::make_shared<Kernel>(compile_to_cubin(source, compute_capability(device), stop));
  return kernels_.get(key, [&] { return std::move(compiled); });
}

KernelCache& shared_kernels() {
  constexpr std::size_t capacity = 256;
  static auto* const cache = new KernelCache{capacity};
  return *cache;
}

}  // namespace cuexpr::cuda::jit
