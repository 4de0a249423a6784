// The memory behind a DeviceArray, kept out of its template so that users need no CUDA header.
#pragma once

#include <cuexpr/allocator.hpp>
#include <cuexpr/devices.hpp>

#include <cstddef>
#include <utility>

namespace cuexpr::detail {

/// The untyped body of DeviceArray: memory allocated, copied and freed in one stream's order.
class DeviceBuffer {
 public:
  DeviceBuffer() noexcept = default;
  DeviceBuffer(std::size_t count, std::size_t element_bytes, Stream stream,
               Allocator* allocator = nullptr);
  DeviceBuffer(DeviceBuffer&& other) noexcept { swap(other); }
  DeviceBuffer& operator=(DeviceBuffer&& other) noexcept {
    DeviceBuffer{std::move(other)}.swap(*this);
    return *this;
  }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer();

  /// Both copy the whole buffer, which must have `count` elements, and are done with the host
  /// memory when they return.
  void upload(const void* source, std::size_t count);
  void download(void* destination, std::size_t count) const;

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return count_; }
  [[nodiscard]] Stream stream() const noexcept { return stream_; }

 private:
  void swap(DeviceBuffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(count_, other.count_);
    std::swap(element_bytes_, other.element_bytes_);
    std::swap(stream_, other.stream_);
    std::swap(allocator_, other.allocator_);
    std::swap(device_, other.device_);
  }

  void* data_ = nullptr;
  std::size_t count_ = 0;
  std::size_t element_bytes_ = 0;
  Stream stream_ = nullptr;
  Allocator* allocator_ = nullptr;
  int device_ = 0;
};

}  // namespace cuexpr::detail
