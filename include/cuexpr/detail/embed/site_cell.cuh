// How a value enters one of the 64-bit registers that a kernel and a pasted formula share.
#pragma once

#include <cuexpr/detail/ops/portability.hpp>

namespace cuexpr::detail {

template <class T>
__device__ __forceinline__ UInt64 site_cell(T value) {
  UInt64 cell = bit_cast<Bits<T>>(value);
  // CUDA 13.0's assembler can fold a widening `cvt` into an earlier one from a bool, and lose that.
  if constexpr (sizeof(T) == 4)
    asm("mov.b64 %0, {%1, 0};" : "=l"(cell) : "r"(bit_cast<UInt32>(value)));
  return cell;
}

}  // namespace cuexpr::detail
