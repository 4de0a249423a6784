#pragma once

#include <cuexpr/detail/switch_kernel.cuh>

#include "kernels/launch.hpp"

namespace cuexpr::kernels {

template <class Cell>
KernelPair switch_kernels() {
  return {short_kernel<SwitchStrategy, WarpLayout<Cell, tuning::wide_chunks>>(),
          long_kernel<SwitchStrategy, WarpLayout<Cell, tuning::narrow_chunks>>()};
}

}  // namespace cuexpr::kernels
