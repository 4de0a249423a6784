// The kernels that run the switch interpreter over arrays.
#pragma once

#include <cuexpr/kernels/switch/interpreter.cuh>

#include <cuexpr/kernels/common/warp_tiles.cuh>
#include <cuexpr/kernels/launch.hpp>

namespace cuexpr::kernels {

template <class Cell>
KernelPair switch_kernels() {
  return {short_kernel<SwitchStrategy, WarpLayout<Cell, tuning::wide_chunks>>(),
          long_kernel<SwitchStrategy, WarpLayout<Cell, tuning::narrow_chunks>>()};
}

}  // namespace cuexpr::kernels
