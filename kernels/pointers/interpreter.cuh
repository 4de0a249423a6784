// The pointers strategy: the switch's handlers as separate functions, called through a table.
#pragma once

#include <cuexpr/kernels/common/steps.hpp>
#include <cuexpr/kernels/common/warp_tiles.cuh>

#include <utility>

#include <cuexpr/kernels/launch.hpp>

namespace cuexpr::kernels {

using detail::Decoded;
using detail::Rows;
using detail::Tile;

/// A call passes 12 registers, and anything more through local memory. These arguments fill them,
/// which leaves no room for a second instruction, so a pair is taken as two dispatches.
template <int Index, class Layout>
__device__ __noinline__ Rows<Layout> compute_handler(Rows<Layout> acc, typename Layout::Slots slots,
                                                     detail::UInt32 operands,
                                                     detail::UInt64 value) {
  constexpr detail::Computation step = detail::handler_at<Layout::cell_bytes, Index>.first;
  Tile<Layout> tile{};
  tile.slots = slots;
  detail::run_hot<step.op, step.type, step.form>(acc, tile, {0, operands, value});
  return acc;
}

/// The rarer handlers, which need to know more of the tile.
template <int Index, class Layout>
__device__ __noinline__ Rows<Layout> general_handler(Rows<Layout> acc, Decoded instruction,
                                                     Tile<Layout> tile) {
  detail::Cursor unused{};
  detail::run_handler<Index>(acc, tile, instruction, unused);
  return acc;
}

template <int CellBytes>
inline constexpr int general_count = detail::handler_table<CellBytes>.first_compute;
template <int CellBytes>
inline constexpr int compute_count =
    detail::handler_count<CellBytes> - general_count<CellBytes> - 1;

template <class Layout>
struct HandlerAddresses {
  decltype(&general_handler<0, Layout>) general[general_count<Layout::cell_bytes>];
  decltype(&compute_handler<general_count<Layout::cell_bytes>, Layout>)
      compute[compute_count<Layout::cell_bytes>];
};

template <class Layout, int... General, int... Compute>
__device__ constexpr HandlerAddresses<Layout> take_addresses(
    std::integer_sequence<int, General...> /*general*/,
    std::integer_sequence<int, Compute...> /*compute*/) {
  return {{general_handler<General, Layout>...},
          {compute_handler<general_count<Layout::cell_bytes> + Compute, Layout>...}};
}

/// A device function's address means something only in device code of its own module, so the
/// table is a device variable that the host never touches.
template <class Layout>
__constant__ HandlerAddresses<Layout> handler_addresses =
    take_addresses<Layout>(std::make_integer_sequence<int, general_count<Layout::cell_bytes>>{},
                           std::make_integer_sequence<int, compute_count<Layout::cell_bytes>>{});

struct PointerStrategy {
  template <class Layout, class AnyCursor>
  static __device__ __forceinline__ void run(const Tile<Layout>& tile, AnyCursor cursor) {
    const HandlerAddresses<Layout>& table = handler_addresses<Layout>;
    Rows<Layout> acc{};
    for (;;) {
      const Decoded instruction = cursor.take();
      if ((instruction.opcode & detail::saves_bit) != 0) acc.write(tile.slot(instruction.save()));
      if ((instruction.opcode & detail::loads_bit) != 0) acc.read(tile.slot(instruction.load()));
      const unsigned handler = instruction.opcode / detail::entries_in_handler;
      const unsigned computation = handler - general_count<Layout::cell_bytes>;
      if (computation < compute_count<Layout::cell_bytes>) {
        acc = table.compute[computation](acc, tile.slots, instruction.slots, instruction.value);
      } else if (handler < general_count<Layout::cell_bytes>) {
        acc = table.general[handler](acc, instruction, tile);
      } else {
        return;
      }
    }
  }
};

template <class Cell>
KernelPair pointer_kernels() {
  using Layout = WarpLayout<Cell, tuning::comparison_chunks>;
  return {short_kernel<PointerStrategy, Layout>(), long_kernel<PointerStrategy, Layout>()};
}

}  // namespace cuexpr::kernels
