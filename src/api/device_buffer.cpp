#include <cuexpr/detail/device_buffer.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include "backend/cuda/device/runtime.hpp"

namespace cuexpr {

void cuda::require_gpu() {
  const std::string reason = why_no_gpu();
  if (!reason.empty()) throw Error{ErrorKind::Device, "there is no GPU to use: " + reason};
}

namespace detail {
namespace {

void require_same_count(std::size_t host, std::size_t device) {
  if (host == device) return;
  throw Error{ErrorKind::Shape,
              fmt::format("cannot copy between {} elements on the host and {} on the device", host,
                          device)};
}

void copy_and_wait(void* target, const void* source, std::size_t bytes, int device, Stream stream) {
  if (bytes == 0) return;
  const cuda::DeviceScope scope{device};
  cuda::copy(target, source, bytes, stream);
  synchronize(stream);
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
  cuda::require_gpu();
  device_ = cuda::current_device();
  data_ = allocator != nullptr ? allocator->allocate(bytes, stream) : cuda::allocate(bytes, stream);
  if (data_ == nullptr) {
    throw Error{ErrorKind::OutOfMemory,
                fmt::format("the caller's allocator gave null for {} bytes", bytes)};
  }
}

DeviceBuffer::~DeviceBuffer() {
  if (data_ == nullptr || cuda::is_exiting()) return;
  if (allocator_ != nullptr) {
    allocator_->deallocate(data_, count_ * element_bytes_, stream_);
  } else {
    cuda::release(data_, device_, stream_);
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

}  // namespace detail
}  // namespace cuexpr
