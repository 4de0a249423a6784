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
  using Wide = WarpLayout<Cell, tuning::wide_chunks>;
  using Narrow = WarpLayout<Cell, tuning::narrow_chunks>;
  return {{reinterpret_cast<const void*>(interpret_short<SwitchStrategy, Wide>), Wide::chunks},
          {reinterpret_cast<const void*>(interpret_long<SwitchStrategy, Narrow>), Narrow::chunks}};
}

}  // namespace cuexpr::kernels
