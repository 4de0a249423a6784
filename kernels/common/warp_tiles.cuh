// What every interpreting kernel does around its dispatch loop: it deals tiles to warps and
// fetches their inputs.
#pragma once

#include <cuexpr/detail/vm/job.hpp>
#include <cuexpr/kernels/common/machine.hpp>
#include <cuexpr/kernels/common/tuning.hpp>
#include <cuexpr/kernels/common/warp_reductions.cuh>
#include <cuexpr/kernels/common/warp_transfers.cuh>

#include <cuda_pipeline_primitives.h>

#include <type_traits>

namespace cuexpr::kernels {

using detail::Instruction;

template <class Cell, int Chunks>
struct WarpLayout
    : detail::TileLayout<Cell, detail::packet_bytes / sizeof(Cell), Chunks, detail::lanes_in_warp> {
  static constexpr unsigned slot_bytes = Chunks * detail::lanes_in_warp * detail::packet_bytes;

  /// An address in shared memory, so that finding a slot is one 32-bit instruction.
  using Slots = unsigned;
  static __device__ __forceinline__ auto* slot(Slots slots, unsigned number) {
    return static_cast<typename WarpLayout::Chunk*>(
               __cvta_shared_to_generic(slots + number * slot_bytes)) -
           Chunks * detail::lanes_in_warp;
  }

  static constexpr bool has_transfers = true;
  template <class Tile>
  static __device__ __forceinline__ void transfer(const Tile& tile, unsigned number,
                                                  detail::TransferCall call) {
    const detail::Tiling& tiling = *tile.tiling;
    if (call.kind == detail::TransferCall::Kind::Reduce) {
      detail::reduce_rows<WarpLayout>(tiling, tile.first_row, tile.slots, number, call);
    } else {
      detail::move_rows<WarpLayout>(tiling, tile.first_row, tile.slots, number, call);
    }
  }

  static constexpr bool has_spreads = true;
  template <class Tile, class Rows>
  static __device__ __forceinline__ void spread(const Tile& tile, unsigned number,
                                                detail::SpreadCall call, Rows& rows) {
    detail::spread_rows<WarpLayout>(tile, number, call, rows);
  }
};

/// Starts copying the tile's rows of an array of cells to a slot. Rows past the end are zero.
template <class Layout>
__device__ __forceinline__ void start_fetch(const detail::Tile<Layout>& tile,
                                            detail::UInt64 address, unsigned number) {
  using Cell = typename Layout::Cell;
  using Tile = detail::Tile<Layout>;
  const Cell* source = tile.template array<const Cell>(address);
  auto* slot = tile.slot(number);
  if (tile.is_whole()) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      __pipeline_memcpy_async(slot + chunk * detail::lanes_in_warp, source + Tile::offset(chunk, 0),
                              detail::packet_bytes);
    }
  } else {
    detail::Rows<Layout>::for_each([&](int chunk, int item) {
      Cell* cell = &slot[chunk * detail::lanes_in_warp].items[item];
      if (Tile::offset(chunk, item) < tile.rows_left) {
        __pipeline_memcpy_async(cell, source + Tile::offset(chunk, item), sizeof(Cell));
      } else {
        *cell = 0;
      }
    });
  }
}

/// Runs a program's Fetch and Prefetch instructions, so that all its loads are in flight at once.
template <class Layout>
__device__ __forceinline__ void fetch_inputs(const detail::Tile<Layout>& tile, int lane,
                                             const Instruction* code, const Job& job) {
  CUEXPR_NO_UNROLL
  for (int index = job.first_fetch; index < job.first_gather; ++index) {
    const Instruction fetch = code[index];
    if (fetch.save == detail::no_slot) {
      // Each lane asks for its share of the tile, which is at most one 128-byte line.
      const int offset = lane * (Layout::chunks - 1) * Layout::width;
      if (tile.is_whole()) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(fetch.value +
                                                      (tile.first_row + offset) * fetch.operand));
      }
      continue;
    }
    start_fetch(tile, fetch.value, fetch.save);
  }
  if (job.first_gather < job.first_step) {
    const auto seat = detail::seat_of<Layout>(*tile.tiling, tile.first_row);
    CUEXPR_NO_UNROLL
    for (int index = job.first_gather; index < job.first_step; ++index) {
      const Instruction fetch = code[index];
      const auto array = detail::bit_cast<detail::TransferCall>(fetch.value).array;
      detail::start_gather<Layout>(tile.tiling->maps()[array], seat, tile.slot(fetch.save));
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();  // a lane may have fetched another's rows
}

/// Calls `Strategy::run` on this warp's tile, its inputs fetched. Spill memory may bound a long
/// program's grid, so there each warp goes on to further tiles.
template <class Strategy, class Layout, bool IsLong>
__device__ __forceinline__ void for_each_tile(const Job& job, const Instruction* code) {
  using detail::Int64;
  using Cursor = std::conditional_t<IsLong, detail::LookAheadCursor, detail::Cursor>;
  extern __shared__ uint4 shared_memory[];
  const int lane = static_cast<int>(threadIdx.x);
  const int block_rows = static_cast<int>(blockDim.y) * Layout::rows;
  const int row_in_block = static_cast<int>(threadIdx.y) * Layout::rows + lane * Layout::width;

  detail::Tile<Layout> tile{};
  tile.slots = static_cast<unsigned>(__cvta_generic_to_shared(shared_memory)) +
               threadIdx.y * job.slots * Layout::slot_bytes + lane * detail::packet_bytes;
  tile.slots = detail::opaque(tile.slots);
  tile.tiling = reinterpret_cast<const detail::Tiling*>(code);
  if constexpr (IsLong) {
    const Int64 warp = Int64{blockIdx.x} * blockDim.y + threadIdx.y;
    tile.spills = static_cast<typename Layout::Chunk*>(job.spill_memory) +
                  warp * job.spills * Layout::chunks_in_tile + lane;
  }

  // The loop is the same for a whole block, so nvcc can see that no warp diverges.
  unsigned block = blockIdx.x;
  do {
    const Int64 start = Int64{block} * block_rows;
    const int rows = static_cast<int>(min(job.rows - start, Int64{block_rows}));
    tile.first_row = start + row_in_block;
    tile.rows_left = job.aligned && rows == block_rows ? tile.all_aligned : rows - row_in_block;
    fetch_inputs(tile, lane, code, job);
    Strategy::run(tile, Cursor::at(code, job.first_step));
    block += gridDim.x;
  } while (IsLong && Int64{block} * block_rows < job.rows);
}

template <class Strategy, class Layout>
__global__ void __maxnreg__(tuning::registers<Layout::cell_bytes>)
    interpret_short(const __grid_constant__ InlineJob inline_job) {
  for_each_tile<Strategy, Layout, false>(inline_job.job, inline_job.code);
}

template <class Strategy, class Layout>
__global__ void __maxnreg__(tuning::long_registers)
    interpret_long(const __grid_constant__ Job job) {
  for_each_tile<Strategy, Layout, true>(job, job.device_code);
}

template <class Strategy, class Layout>
Kernel short_kernel() {
  return {reinterpret_cast<const void*>(interpret_short<Strategy, Layout>), Layout::chunks};
}

template <class Strategy, class Layout>
Kernel long_kernel() {
  return {reinterpret_cast<const void*>(interpret_long<Strategy, Layout>), Layout::chunks};
}

}  // namespace cuexpr::kernels
