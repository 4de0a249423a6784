#include "backend/cuda/jit/kernel_cache.hpp"

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/device/launching.hpp"

namespace cuexpr::cuda::jit {

std::shared_ptr<Kernel> KernelCache::get(const std::string& source, const std::stop_token& stop) {
  const int device = current_device();
  Kernels::key_type key{device, source};
  {
    const std::scoped_lock lock{mutex_};
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  }
  const int capability = 10 * device_attribute(cudaDevAttrComputeCapabilityMajor, device) +
                         device_attribute(cudaDevAttrComputeCapabilityMinor, device);
  const auto compiled = std::make_shared<Kernel>(compile_to_cubin(source, capability, stop));

  Kernels surplus;  // unloaded after the lock is released
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<Kernel> kernel = kernels_.try_emplace(std::move(key), compiled).first->second;
  surplus = take_surplus();
  return kernel;
}

KernelCache::Kernels KernelCache::take_surplus() {
  Kernels surplus;
  while (kernels_.size() > capacity_) {
    auto oldest = kernels_.end();
    for (auto entry = kernels_.begin(); entry != kernels_.end(); ++entry) {
      const std::shared_ptr<Kernel>& kernel = entry->second;
      const bool is_older =
          oldest == kernels_.end() || kernel->last_used() < oldest->second->last_used();
      if (is_older && kernel.use_count() == 1 && kernel->is_idle()) oldest = entry;
    }
    if (oldest == kernels_.end()) break;
    surplus.insert(kernels_.extract(oldest));
  }
  return surplus;
}

}  // namespace cuexpr::cuda::jit
