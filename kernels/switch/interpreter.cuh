// The switch strategy: every handler inlined in one kernel, and reached through a jump table.
#pragma once

#include <cuexpr/kernels/common/steps.hpp>
#include <cuexpr/kernels/common/warp_tiles.cuh>

namespace cuexpr::kernels {

struct SwitchStrategy {
  template <class Layout>
  static __device__ __forceinline__ void run(const detail::Tile<Layout>& tile,
                                             detail::Cursor cursor) {
    detail::interpret<Layout>(tile, cursor);
  }
};

}  // namespace cuexpr::kernels
