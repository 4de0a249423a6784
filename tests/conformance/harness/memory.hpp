// Element bytes, and a home for them on either side.
#pragma once

#include <cuexpr/device_array.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "conformance/reference/number.hpp"

namespace cuexpr::conformance {

/// What fills an output beforehand, and the bytes on either side of it that must stay as they are.
inline constexpr std::byte poison{0xa5};
inline constexpr std::size_t guard_bytes = 256;

/// Fills `bytes` with `values`, again and again. They must be exact in `type`.
void encode(DType type, const std::vector<Number>& values, std::span<std::byte> bytes);

/// A bool reads as its byte, so that one other than 0 or 1 shows.
std::vector<Number> decode(DType type, std::span<const std::byte> bytes);

/// Copies `bytes` to `arena`, which grows as needed, calls `work`, and copies them back. All is on
/// the arena's stream.
void on_device(std::span<std::byte> bytes, DeviceArray<std::byte>& arena,
               const std::function<void()>& work);

/// Bytes on the host or the device, at a 16-byte boundary.
class Memory {
 public:
  Memory(Place place, std::vector<std::byte> bytes) : place_(place) {
    if (place == Place::Host) {
      host_ = std::move(bytes);
    } else {
      device_ = DeviceArray<std::byte>{bytes};
    }
  }

  [[nodiscard]] void* at(std::size_t offset) {
    return (place_ == Place::Host ? host_.data() : device_.data()) + offset;
  }
  [[nodiscard]] std::vector<std::byte> read() const {
    return place_ == Place::Host ? host_ : device_.to_host();
  }

 private:
  Place place_;
  std::vector<std::byte> host_;
  DeviceArray<std::byte> device_;
};

}  // namespace cuexpr::conformance
