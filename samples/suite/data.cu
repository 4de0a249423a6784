// Makes and checks the benchmarks' data on the GPU, where it lives.
#include <cstdint>

#include "gpu_timing.hpp"
#include "suite.hpp"

namespace suite {
namespace {

constexpr unsigned block_size = 256;

unsigned blocks_for(std::size_t rows) {
  return static_cast<unsigned>((rows + block_size - 1) / block_size);
}

__device__ std::size_t this_row() { return std::size_t{blockIdx.x} * block_size + threadIdx.x; }

template <class T>
__global__ void fill(T* values, std::size_t rows, unsigned seed) {
  const std::size_t row = this_row();
  // SplitMix64, at this row's place in the sequence.
  std::uint64_t bits = (row + (std::uint64_t{seed} << 40U) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  bits ^= bits >> 31U;
  if (row < rows) values[row] = static_cast<T>(0.2 + 0.8 * 0x1p-64 * static_cast<double>(bits));
}

template <class T>
__global__ void compare(const T* got, const T* expected, std::size_t rows, double tolerance,
                        unsigned long long* differences) {
  const std::size_t row = this_row();
  if (row >= rows) return;
  const double wanted = expected[row];
  if (!(fabs(got[row] - wanted) <= tolerance * (1 + fabs(wanted)))) atomicAdd(differences, 1);
}

}  // namespace

template <class T>
void fill_random(cuexpr::DeviceArray<T>& array, unsigned seed) {
  fill<<<blocks_for(array.size()), block_size>>>(array.data(), array.size(), seed);
  check(cudaGetLastError());
}

template <class T>
void poison(cuexpr::DeviceArray<T>& array) {
  check(cudaMemsetAsync(array.data(), 0xff, array.size() * sizeof(T)));
}

template <class T>
std::size_t count_differences(const cuexpr::DeviceArray<T>& got,
                              const cuexpr::DeviceArray<T>& expected, double tolerance) {
  cuexpr::DeviceArray<unsigned long long> count{std::array{0ULL}};
  compare<<<blocks_for(got.size()), block_size>>>(got.data(), expected.data(), got.size(),
                                                  tolerance, count.data());
  check(cudaGetLastError());
  return count.to_host()[0];
}

template void fill_random(cuexpr::DeviceArray<float>&, unsigned);
template void fill_random(cuexpr::DeviceArray<double>&, unsigned);
template void poison(cuexpr::DeviceArray<float>&);
template void poison(cuexpr::DeviceArray<double>&);
template std::size_t count_differences(const cuexpr::DeviceArray<float>&,
                                       const cuexpr::DeviceArray<float>&, double);
template std::size_t count_differences(const cuexpr::DeviceArray<double>&,
                                       const cuexpr::DeviceArray<double>&, double);

}  // namespace suite
