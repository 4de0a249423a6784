#include <algorithm>
#include <cub/device/device_reduce.cuh>

#include "array_peers.hpp"
#include "gpu_timing.hpp"

namespace {

constexpr unsigned block_size = 256;

unsigned blocks_for(std::int64_t threads) {
  return static_cast<unsigned>((threads + block_size - 1) / block_size);
}

__device__ std::int64_t this_thread() {
  return (std::int64_t{blockIdx.x} * block_size) + threadIdx.x;
}

template <class T>
__device__ T element(Strided<T> matrix, std::int64_t row, std::int64_t column) {
  return matrix.data[(row * matrix.row_stride) + (column * matrix.column_stride)];
}

template <class T>
__global__ void multiply_and_add(Strided<T> x, Strided<T> y, Strided<T> z, std::int64_t width,
                                 std::int64_t count, T* out) {
  if (this_thread() >= count) return;
  const std::int64_t row = this_thread() / width;
  const std::int64_t column = this_thread() % width;
  out[this_thread()] =
      (element(x, row, column) * element(y, row, column)) + element(z, row, column);
}

/// `sharers` threads take turns at each column's rows.
template <class T>
__global__ void add_columns(Strided<T> x, std::int64_t height, std::int64_t width,
                            std::int64_t sharers, double* sums) {
  if (this_thread() >= width * sharers) return;
  const std::int64_t column = this_thread() % width;
  double sum = 0;
  for (std::int64_t row = this_thread() / width; row < height; row += sharers) {
    sum += element(x, row, column);
  }
  atomicAdd(&sums[column], sum);
}

template <class T>
__global__ void narrow(const double* sums, std::int64_t count, T* out) {
  if (this_thread() < count) out[this_thread()] = static_cast<T>(sums[this_thread()]);
}

}  // namespace

template <class T>
void ArrayPeers<T>::cub_sum(const cuexpr::DeviceArray<T>& values, T* result) {
  std::size_t bytes = scratch_.size();
  suite::check(cub::DeviceReduce::Sum(scratch_.data(), bytes, values.data(), result,
                                      static_cast<int>(values.size())));
}

template <class T>
void ArrayPeers<T>::cub_max(const cuexpr::DeviceArray<T>& values, T* result) {
  std::size_t bytes = scratch_.size();
  suite::check(cub::DeviceReduce::Max(scratch_.data(), bytes, values.data(), result,
                                      static_cast<int>(values.size())));
}

template <class T>
void ArrayPeers<T>::multiply_add(Strided<T> x, Strided<T> y, Strided<T> z, std::int64_t width,
                                 cuexpr::DeviceArray<T>& out) {
  const auto count = static_cast<std::int64_t>(out.size());
  multiply_and_add<<<blocks_for(count), block_size>>>(x, y, z, width, count, out.data());
  suite::check(cudaGetLastError());
}

template <class T>
cuexpr::DeviceArray<T> ArrayPeers<T>::column_sums(Strided<T> x, std::int64_t height,
                                                  std::int64_t width) {
  cuexpr::DeviceArray<double> sums(width);
  cuexpr::DeviceArray<T> out(width);
  const std::int64_t sharers = std::max<std::int64_t>(1, 65'536 / width);
  suite::check(cudaMemsetAsync(sums.data(), 0, sums.size() * sizeof(double)));
  add_columns<<<blocks_for(width * sharers), block_size>>>(x, height, width, sharers, sums.data());
  narrow<<<blocks_for(width), block_size>>>(sums.data(), width, out.data());
  suite::check(cudaGetLastError());
  return out;
}

template class ArrayPeers<float>;
template class ArrayPeers<double>;
