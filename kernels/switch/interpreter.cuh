// The switch interpreter: every handler inlined in one loop, and reached through a jump table.
//
// A warp runs it over a tile of an array, a batch runs it for many programs on one tile, and a
// DeviceFunction runs it for a few points, inside a user's kernel or on the host.
#pragma once

#include <cuexpr/kernels/common/steps.hpp>

namespace cuexpr::detail {

/// Runs a program on one tile, and returns the accumulator.
template <class Layout, class AnyTile, class AnyCursor = Cursor>
CUEXPR_INLINE Rows<Layout> interpret(const AnyTile& tile, AnyCursor cursor) {
  constexpr int end = handler_count<Layout::cell_bytes> - 1;
  Rows<Layout> acc{};
  acc.template redefine<false>();
  for (;;) {
    const Decoded instruction = cursor.take();
    switch (instruction.opcode) {
      // clang-format off
#define CUEXPR_CASES(index) \
      case (index) * entries_in_handler + saves_bit + loads_bit: \
        if constexpr ((index) < end) acc.write(tile.slot(instruction.save())); else __builtin_unreachable(); \
        [[fallthrough]]; \
      case (index) * entries_in_handler + loads_bit: \
        if constexpr ((index) < end) acc.read(tile.slot(instruction.load())); else __builtin_unreachable(); \
        if (false) { \
      case (index) * entries_in_handler + saves_bit: \
          if constexpr ((index) < end) acc.write(tile.slot(instruction.save())); else __builtin_unreachable(); \
        } \
        [[fallthrough]]; \
      case (index) * entries_in_handler: \
        if constexpr ((index) == end) return acc; \
        if constexpr ((index) < end) run_handler<index>(acc, tile, instruction, cursor); else __builtin_unreachable(); \
        break;
      CUEXPR_FOR_EACH_HANDLER(CUEXPR_CASES)
#undef CUEXPR_CASES
      default: return acc;  // so that the jump table's range check is the loop's own test
        // clang-format on
    }
  }
}

}  // namespace cuexpr::detail

#ifdef __CUDACC__
namespace cuexpr::kernels {

/// What the kernels of warp_tiles.cuh call for each tile.
struct SwitchStrategy {
  template <class Layout, class AnyCursor>
  static __device__ __forceinline__ void run(const detail::Tile<Layout>& tile, AnyCursor cursor) {
    detail::interpret<Layout>(tile, cursor);
  }
};

}  // namespace cuexpr::kernels
#endif
