#include "backend/cuda/staging/buffers.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "support/exiting.hpp"

namespace cuexpr::cuda {
namespace {

/// A failure means that CUDA is broken for good, and there is no one to tell.
void destroy(const StagingBuffer::Parts& parts) noexcept {
  bool failed = cudaFreeHost(parts.pinned) != cudaSuccess;
  if (parts.stream != nullptr) failed |= cudaStreamDestroy(parts.stream) != cudaSuccess;
  if (failed) cudaGetLastError();
}

struct IdleBuffers {
  static constexpr std::size_t most = 64;

  static IdleBuffers& instance() {
    static auto* const idle = [] {
      auto* buffers = new IdleBuffers;
      buffers->parts.reserve(most);
      support::at_main_exit([] { instance().clear(); });
      return buffers;
    }();
    return *idle;
  }

  void clear() {
    if (process != getpid()) return;  // a forked child cannot call CUDA
    const std::scoped_lock lock{mutex};
    std::ranges::for_each(parts, destroy);
    parts.clear();
  }

  std::mutex mutex;
  std::vector<StagingBuffer::Parts> parts;
  pid_t process = getpid();
};

}  // namespace

StagingBuffer::StagingBuffer() : parts_{current_device()} {
  IdleBuffers& idle = IdleBuffers::instance();
  {
    const std::scoped_lock lock{idle.mutex};
    const auto found = std::ranges::find(idle.parts, parts_.device, &Parts::device);
    if (found != idle.parts.end()) {
      parts_ = *found;
      idle.parts.erase(found);
      return;
    }
  }
  try {
    check(cudaStreamCreateWithFlags(&parts_.stream, cudaStreamNonBlocking), "cudaStreamCreate");
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, pinned_bytes), "cudaMallocHost");
    parts_.pinned = static_cast<std::byte*>(pinned);
  } catch (...) {
    destroy(parts_);
    throw;
  }
}

StagingBuffer::~StagingBuffer() {
  if (cudaStreamSynchronize(parts_.stream) != cudaSuccess) cudaGetLastError();
  IdleBuffers& idle = IdleBuffers::instance();
  const std::scoped_lock lock{idle.mutex};
  if (idle.parts.size() < IdleBuffers::most) {
    idle.parts.insert(idle.parts.begin(), parts_);  // the latest used are likeliest in a cache
  } else {
    destroy(parts_);
  }
}

}  // namespace cuexpr::cuda
