// The switch strategy: every handler inlined in one kernel, and reached through a jump table.
#pragma once

#include <cuexpr/detail/steps.hpp>

#include "kernels/warp_tiles.cuh"

namespace cuexpr::kernels {

struct SwitchStrategy {
  template <class Layout>
  static __device__ __forceinline__ void run(const detail::Tile<Layout>& tile,
                                             detail::Cursor cursor) {
    detail::interpret(tile, cursor);
  }
};

template <class Cell>
KernelPair switch_kernels() {
  return {short_kernel<SwitchStrategy, WarpLayout<Cell, tuning::wide_chunks>>(),
          long_kernel<SwitchStrategy, WarpLayout<Cell, tuning::narrow_chunks>>()};
}

}  // namespace cuexpr::kernels
