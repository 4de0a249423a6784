#include "cli/files/host_array.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cassert>
#include <cstdint>

namespace cuexpr::io {

HostArray allocate_array(DType dtype, const Shape& shape) {
  if (const auto bytes = byte_count(dtype, shape)) {
    const std::size_t length = std::max<std::size_t>(*bytes, 1);
    void* data = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data != MAP_FAILED) {
      const std::shared_ptr<void> owner(data, [length](void* start) { munmap(start, length); });
      // With small pages, first touching a large array costs more than computing it.
      madvise(data, length, MADV_HUGEPAGE);
      return {ArrayView{data, dtype, shape, Place::Host}, owner};
    }
  }
  throw Error(ErrorKind::Limit, fmt::format("not enough memory for {} values of shape {}",
                                            name_of(dtype), shape_text(shape)));
}

ArrayView zeros(DType dtype, const Shape& shape) {
  static constexpr std::complex<double> zero{};
  return {&zero, dtype, shape, Place::Host, Strides(shape.size(), 0)};
}

std::optional<std::size_t> byte_count(DType dtype, const Shape& shape) {
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  bool empty = false;
  for (const std::int64_t length : shape) {
    if (length == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(bytes, length, &bytes)) {
      return std::nullopt;
    }
  }
  return empty ? 0 : static_cast<std::size_t>(bytes);
}

std::size_t required_bytes(DType dtype, const Shape& shape) {
  if (const auto bytes = byte_count(dtype, shape)) return *bytes;
  throw Error(ErrorKind::Limit, fmt::format("the shape {} is too large", shape_text(shape)));
}

std::string_view bytes_in(const ArrayView& array) {
  assert(array.place() == Place::Host && array.contiguous());
  return {static_cast<const char*>(array.data()),
          static_cast<std::size_t>(array.size()) * size_of(array.dtype())};
}

}  // namespace cuexpr::io
