// The switch interpreter, in a frame that runs many programs on each tile.
#pragma once

#include <cuexpr/kernels/common/warp_tiles.cuh>
#include <cuexpr/kernels/switch/interpreter.cuh>

#include <cuexpr/kernels/batch/job.hpp>

namespace cuexpr::kernels {

/// Which of a thread's rows exist, in a tile of one line.
template <class Tile>
struct FlatSeat {
  const Tile& tile;

  [[nodiscard]] __device__ __forceinline__ bool is_full() const { return tile.is_whole(); }
  [[nodiscard]] __device__ __forceinline__ int count(int chunk) const {
    return tile.rows_left - Tile::offset(chunk, 0);
  }
};

template <class Cell>
struct BatchLayout : WarpLayout<Cell, batch_tuning::chunks> {
  static constexpr bool has_spreads = false;

  /// A batch's only transfer is a sum of floats.
  template <class Tile>
  static __device__ __forceinline__ void transfer(const Tile& tile, unsigned number,
                                                  detail::TransferCall call) {
    constexpr auto fold = detail::Fold::AddReals;
    using Warp = detail::WarpFolder<detail::Folder<fold>, Cell>;
    detail::Rows<BatchLayout> rows;
    rows.read(tile.slot(number));
    prepare_to_fold(rows, FlatSeat<Tile>{tile}, fold, call.is_narrow);
    detail::UInt64 chunks[BatchLayout::chunks];
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < BatchLayout::chunks; ++chunk)
      chunks[chunk] = Warp::join_cells(rows.chunks[chunk]);
    const auto lane = static_cast<int>(detail::opaque(threadIdx.x));
    const detail::UInt64 total = Warp::join_line(chunks, lane, detail::lanes_in_warp);
    if (lane == 0) tile.job.partials[tile.sums_at + call.array] = detail::bit_cast<double>(total);
  }
};

/// A bundle holds indices in place of addresses, so that it serves for every call.
template <class Layout>
struct BatchTile : detail::Tile<Layout> {
  const BatchJob& job;
  unsigned sums_at;  ///< Where in `partials` this tile's sums go.

  template <detail::Storage Kind>
  __device__ __forceinline__ void load(detail::UInt64 column, detail::Rows<Layout>& rows) const {
    detail::Tile<Layout>::template load<Kind>(job.columns[detail::opaque(column)], rows);
  }

  template <detail::Storage Kind>
  __device__ __forceinline__ void store(detail::UInt64 output,
                                        const detail::Rows<Layout>& rows) const {
    if constexpr (Kind == detail::Storage::Bits32 || Kind == detail::Storage::Bits64) {
      detail::Tile<Layout>::template store<Kind>(
          job.outputs + detail::opaque(output) * job.output_pitch, rows);
    }
  }
};

/// The block's warps take turns to fetch the shared slots.
template <class Layout>
__device__ __forceinline__ void stage(const BatchTile<Layout>& tile) {
  __syncthreads();
  CUEXPR_NO_UNROLL
  for (unsigned index = threadIdx.y; index < tile.job.shared_slots; index += blockDim.y) {
    if (tile.job.shared[index] != 0) start_fetch<Layout>(tile, tile.job.shared[index], index + 1);
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// Adds to a bundle's newest sums those that wait at the levels whose bits are set.
__device__ __forceinline__ void carry_sums(const BatchJob& job, const Bundle* bundle, unsigned run,
                                           unsigned sums_at, unsigned levels) {
  __syncwarp();
  CUEXPR_NO_UNROLL
  for (unsigned sum = bundle[0].first_sum + threadIdx.x; sum < bundle[1].first_sum;
       sum += detail::lanes_in_warp) {
    double total = job.partials[sums_at + sum];
    CUEXPR_NO_UNROLL
    for (unsigned left = levels; left != 0; left &= left - 1) {
      const auto level = static_cast<unsigned>(__ffs(static_cast<int>(left)) - 1);
      total += job.partials[(level * job.runs + run) * job.sums + sum];
    }
    job.partials[sums_at + sum] = total;
  }
}

template <class Cell>
__global__ void __maxnreg__(batch_tuning::registers<sizeof(Cell)>)
    interpret_batch(const __grid_constant__ BatchJob job) {
  using detail::Int64;
  using Layout = BatchLayout<Cell>;
  extern __shared__ uint4 shared_memory[];
  BatchTile<Layout> tile{{}, job, 0};
  tile.slots = detail::opaque(static_cast<unsigned>(__cvta_generic_to_shared(shared_memory)) +
                              threadIdx.x * detail::packet_bytes);
  tile.spills =
      static_cast<typename Layout::Chunk*>(job.spill_memory) + threadIdx.x +
      (Int64{blockIdx.x} * blockDim.y + threadIdx.y) * job.spills * Layout::chunks_in_tile;

  // A grid with spill memory may have fewer blocks than there are groups and runs.
  for (unsigned task = blockIdx.x; task < job.groups * job.runs; task += gridDim.x) {
    const unsigned run = task / job.groups;
    const Bundle* bundle = job.bundles + task % job.groups * blockDim.y + threadIdx.y;
    bool is_last = false;
    for (unsigned place = 0; !is_last; ++place) {
      const Int64 start = ((Int64{run} << job.run_bits) + place) * Layout::rows;
      const int rows = static_cast<int>(min(job.rows - start, Int64{Layout::rows}));
      const int own_start = static_cast<int>(threadIdx.x) * Layout::width;
      tile.first_row = start + own_start;
      tile.rows_left = job.aligned && rows == Layout::rows ? tile.all_aligned : rows - own_start;
      is_last = start + rows == job.rows || place + 1 == 1U << job.run_bits;
      const unsigned carried = is_last ? place : place & ~(place + 1);
      const unsigned level = is_last ? job.run_bits : __popc(carried);
      tile.sums_at = (level * job.runs + run) * job.sums;

      stage(tile);
      detail::interpret<Layout>(tile, {job.code, bundle->code_offset});
      if (carried != 0) carry_sums(job, bundle, run, tile.sums_at, carried);
    }
  }
}

}  // namespace cuexpr::kernels
