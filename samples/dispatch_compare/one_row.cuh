// Launches a kernel with one row a thread, on the default stream.
#pragma once

#include <cstddef>

#include "gpu_timing.hpp"

namespace compare {

inline constexpr unsigned block_size = 256;

__device__ inline std::size_t this_row() {
  return std::size_t{blockIdx.x} * block_size + threadIdx.x;
}

template <class Kernel, class... Arguments>
void launch(Kernel kernel, std::size_t rows, Arguments... arguments) {
  kernel<<<static_cast<unsigned>((rows + block_size - 1) / block_size), block_size>>>(arguments...);
  suite::check(cudaGetLastError());
}

}  // namespace compare
