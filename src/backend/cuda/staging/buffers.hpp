// The pinned buffers and streams that host arrays travel through. Pinning is slow, so they are kept
// from call to call.
#pragma once

#include <cuexpr/devices.hpp>

#include <cstddef>

namespace cuexpr::cuda {

/// One stream and one buffer of the current GPU, borrowed for the life of this object.
class StagingBuffer {
 public:
  static constexpr std::size_t pinned_bytes = std::size_t{2} << 20U;

  StagingBuffer();
  StagingBuffer(const StagingBuffer&) = delete;
  StagingBuffer& operator=(const StagingBuffer&) = delete;
  /// Waits for what is queued on the stream.
  ~StagingBuffer();

  [[nodiscard]] Stream stream() const { return parts_.stream; }
  [[nodiscard]] std::byte* pinned() const { return parts_.pinned; }

  struct Parts {
    int device = 0;
    Stream stream = nullptr;
    std::byte* pinned = nullptr;
  };

 private:
  Parts parts_;
};

}  // namespace cuexpr::cuda
