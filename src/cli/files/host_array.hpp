// The arrays that the command reads from files or computes.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/dtype.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace cuexpr::io {

/// An array in host memory, with whatever keeps that memory alive.
struct HostArray {
  ArrayView view;
  std::shared_ptr<const void> owner;
};

/// A writable array. Throws Error if there isn't the memory for it.
HostArray allocate_array(DType dtype, const Shape& shape);

/// A read-only array of zeros that takes no memory.
ArrayView zeros(DType dtype, const Shape& shape);

/// The elements of an array from `allocate_array`.
template <class T>
T* writable_data(const HostArray& array) {
  return static_cast<T*>(const_cast<void*>(array.view.data()));
}

/// The size of a contiguous array, unless it or a stride overflows a signed 64-bit count.
std::optional<std::size_t> byte_count(DType dtype, const Shape& shape);

/// As `byte_count`, but an overflow throws Error.
std::size_t required_bytes(DType dtype, const Shape& shape);

/// The elements of a contiguous host array.
std::string_view bytes_in(const ArrayView& array);

}  // namespace cuexpr::io
