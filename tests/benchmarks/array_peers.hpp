// CUB's reductions, and plain kernels that say what the array benchmark's results should be.
#pragma once

#include <cuexpr/device_array.hpp>

#include <cstddef>
#include <cstdint>

/// A matrix on the device, with strides in elements.
template <class T>
struct Strided {
  const T* data;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

template <class T>
class ArrayPeers {
 public:
  /// These two queue their work on the default stream.
  void cub_sum(const cuexpr::DeviceArray<T>& values, T* result);
  void cub_max(const cuexpr::DeviceArray<T>& values, T* result);

  /// Fills `out`, a matrix in C order, with `x*y + z`.
  static void multiply_add(Strided<T> x, Strided<T> y, Strided<T> z, std::int64_t width,
                           cuexpr::DeviceArray<T>& out);
  /// Each column is added up in float64.
  static cuexpr::DeviceArray<T> column_sums(Strided<T> x, std::int64_t height, std::int64_t width);

 private:
  cuexpr::DeviceArray<std::byte> scratch_{std::size_t{16} << 20U};
};
