#include "same_bits.hpp"

#include <cuexpr/device_array.hpp>

#include <array>
#include <cstdint>
#include <stdexcept>

#include "one_row.cuh"

namespace compare {
namespace {

/// A NaN's bits, less the sign, exceed `infinity`. For integers that is all ones, so none do.
template <class Bits>
__global__ void count_differences(const void* candidate, const void* reference, std::size_t rows,
                                  std::uint64_t infinity, unsigned long long* count) {
  const std::size_t row = this_row();
  if (row >= rows) return;
  constexpr std::uint64_t magnitude = (std::uint64_t{1} << (8 * sizeof(Bits) - 1)) - 1;
  const Bits got = static_cast<const Bits*>(candidate)[row];
  const Bits wanted = static_cast<const Bits*>(reference)[row];
  const bool both_nan = (got & magnitude) > infinity && (wanted & magnitude) > infinity;
  if (got != wanted && !both_nan) atomicAdd(count, 1);
}

auto kernel_for(cuexpr::DType dtype) {
  switch (cuexpr::size_of(dtype)) {
    case 1: return count_differences<std::uint8_t>;
    case 4: return count_differences<std::uint32_t>;
    case 8: return count_differences<std::uint64_t>;
    default: throw std::invalid_argument{"16-bit results cannot be compared"};
  }
}

}  // namespace

void poison(void* array, cuexpr::DType dtype, std::size_t rows, Poison pattern) {
  suite::check(cudaMemsetAsync(array, static_cast<int>(pattern), rows * cuexpr::size_of(dtype)));
}

std::size_t count_different_bits(const void* candidate, const void* reference, cuexpr::DType dtype,
                                 std::size_t rows) {
  std::uint64_t infinity = ~std::uint64_t{0};
  if (dtype == cuexpr::DType::Float32) infinity = 0x7f80'0000U;
  if (dtype == cuexpr::DType::Float64) infinity = 0x7ff0'0000'0000'0000U;
  cuexpr::DeviceArray<unsigned long long> count{std::array{0ULL}};
  launch(kernel_for(dtype), rows, candidate, reference, rows, infinity, count.data());
  return count.to_host()[0];
}

}  // namespace compare
