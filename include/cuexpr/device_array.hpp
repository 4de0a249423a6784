// An array in GPU memory, for programs that have no such type of their own.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/detail/device_buffer.hpp>
#include <cuexpr/devices.hpp>

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <vector>

namespace cuexpr {

/// Owns an array on the GPU that was current when it was made. It allocates, copies and frees on
/// its stream, which must outlive it; ordering work on other streams is the caller's job.
template <class T>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T>, "only plain data can be copied to a GPU");

  template <class Container>
  using IfHostContainer =
      std::enable_if_t<std::is_same_v<std::remove_const_t<detail::ElementOf<Container>>, T> &&
                           detail::place_of<std::decay_t<Container>> == Place::Host,
                       int>;

 public:
  using value_type = T;  // NOLINT(readability-identifier-naming)

  DeviceArray() noexcept = default;

  /// `count` uninitialised elements.
  explicit DeviceArray(std::size_t count, Stream stream = nullptr)
      : buffer_(count, sizeof(T), stream) {}

  /// A copy of `count` elements in host memory.
  DeviceArray(const T* host, std::size_t count, Stream stream = nullptr)
      : DeviceArray(count, stream) {
    copy_from(host, count);
  }

  /// A copy of a contiguous host container.
  template <class Container, IfHostContainer<const Container> = 0>
  explicit DeviceArray(const Container& host, Stream stream = nullptr)
      : DeviceArray(std::data(host), std::size(host), stream) {}

  /// Uploads exactly `size()` elements. The host memory may be reused on return.
  void copy_from(const T* host, std::size_t count) { buffer_.upload(host, count); }
  template <class Container, IfHostContainer<const Container> = 0>
  void copy_from(const Container& host) {
    copy_from(std::data(host), std::size(host));
  }

  /// Downloads into exactly `size()` elements, and waits for the stream.
  void copy_to(T* host, std::size_t count) const { buffer_.download(host, count); }
  template <class Container, IfHostContainer<Container> = 0>
  void copy_to(Container&& host) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
    copy_to(std::data(host), std::size(host));
  }

  /// Downloads into a new vector, and waits for the stream.
  [[nodiscard]] std::vector<T> to_host() const {
    if constexpr (std::is_same_v<T, bool>) {  // std::vector<bool> holds bits
      std::vector<unsigned char> bytes(size());
      buffer_.download(bytes.data(), size());
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> host(size());
      copy_to(host);
      return host;
    }
  }

  [[nodiscard]] T* data() noexcept { return static_cast<T*>(buffer_.data()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(buffer_.data()); }
  [[nodiscard]] std::size_t size() const noexcept { return buffer_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] Stream stream() const noexcept { return buffer_.stream(); }

 private:
  detail::DeviceBuffer buffer_;
};

}  // namespace cuexpr
