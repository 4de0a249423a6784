#include "conformance/harness/memory.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "backend/gpu.hpp"

namespace cuexpr::conformance {
namespace {

static_assert(std::endian::native == std::endian::little);

std::uint64_t float16_bits(Number value) {
  const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
  const int exponent = std::ilogb(std::max(std::abs(value), smallest_normal(DType::Float16)));
  // A normal number's leading one carries into the exponent's field.
  const auto significand = static_cast<std::uint64_t>(std::ldexp(std::abs(value), 10 - exponent));
  return sign | ((static_cast<std::uint64_t>(exponent + 14) << 10) + significand);
}

Number float16_value(std::uint64_t bits) {
  const int field = static_cast<int>(bits >> 10) & 31;
  const auto fraction = static_cast<double>(bits & 1023);
  Number magnitude = fraction == 0 ? infinity : not_a_number;
  if (field == 0) magnitude = std::ldexp(fraction, -24);
  if (field > 0 && field < 31) magnitude = std::ldexp(1024 + fraction, field - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::uint64_t to_bits(DType type, Number value) {
  switch (type) {
    case DType::Float16: return float16_bits(value);
    case DType::BFloat16: return to_bits(DType::Float32, value) >> 16;
    case DType::Float32: return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    case DType::Float64: return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    default: return static_cast<std::uint64_t>(static_cast<Wide>(value));
  }
}

Number from_bits(DType type, std::uint64_t bits) {
  switch (type) {
    case DType::Bool: return static_cast<Number>(bits);
    case DType::Float16: return float16_value(bits);
    case DType::BFloat16: return from_bits(DType::Float32, bits << 16);
    case DType::Float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::Float64: return std::bit_cast<double>(bits);
    default: return wrap(type, bits);
  }
}

}  // namespace

void encode(DType type, const std::vector<Number>& values, std::span<std::byte> bytes) {
  const std::size_t size = size_of(type);
  const std::size_t period = std::min(values.size() * size, bytes.size());
  for (std::size_t at = 0; at < period; at += size) {
    const std::uint64_t bits = to_bits(type, values[at / size]);
    std::memcpy(&bytes[at], &bits, size);
  }
  for (std::size_t at = period; at < bytes.size(); at += period) {
    std::memcpy(&bytes[at], bytes.data(), std::min(period, bytes.size() - at));
  }
}

std::vector<Number> decode(DType type, std::span<const std::byte> bytes) {
  const std::size_t size = size_of(type);
  std::vector<Number> values(bytes.size() / size);
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[index * size], size);
    values[index] = from_bits(type, bits);
  }
  return values;
}

void on_device(std::span<std::byte> bytes, DeviceArray<std::byte>& arena,
               const std::function<void()>& work) {
  Stream stream = arena.stream();
  if (arena.size() < bytes.size()) arena = DeviceArray<std::byte>(2 * bytes.size(), stream);
  const backend::GpuBackend& gpu = backend::require_gpu();
  gpu.copy_and_wait(arena.data(), bytes.data(), bytes.size(), gpu.current_gpu(), stream);
  work();
  synchronize(stream);  // a copy to pageable memory would hold up other threads while it waits
  gpu.copy_and_wait(bytes.data(), arena.data(), bytes.size(), gpu.current_gpu(), stream);
}

}  // namespace cuexpr::conformance
