// What the host passes to the kernels that run a batch.
//
// A bundle is several formulas' programs, joined into one. A block stages a tile of rows once, and
// each of its warps runs a bundle on it; those bundles are a group. The block then goes on to the
// next tile of its run, which is a power of two long.
#pragma once

#include <cuexpr/detail/vm/job.hpp>

namespace cuexpr::kernels {

namespace batch_tuning {

/// With four, the handlers in use overflow the instruction cache, and a batch takes twice as long.
inline constexpr int chunks = 2;
inline constexpr int slot_bytes = chunks * detail::lanes_in_warp * detail::packet_bytes;
inline constexpr int most_shared_slots = 12;
inline constexpr int most_warps = 8;
inline constexpr int most_programs_in_bundle = 8;
/// Enough that the last of them leave little of a GPU idle.
inline constexpr int enough_blocks = 2048;
template <int CellBytes>
inline constexpr int registers = CellBytes == 4 ? 64 : 80;

}  // namespace batch_tuning

/// In its code, the value of a Load is a column's index, that of a Store is an output's, and a
/// TransferCall's `array` is a sum's.
struct Bundle {
  detail::UInt32 code_offset;  ///< In bytes.
  detail::UInt32 first_sum;    ///< The next bundle's is the end.
};

struct BatchJob {
  const detail::Instruction* code;
  const Bundle* bundles;
  const detail::UInt64* columns;  ///< Their addresses.
  detail::UInt64 outputs;
  detail::Int64 output_pitch;
  /// By level, run and sum. For each sum a run keeps a binary counter of its tiles: level n holds
  /// the total of 2^n that awaits its twin, and level `run_bits` gets the total of the run.
  double* partials;
  void* spill_memory;
  detail::Int64 rows;
  detail::UInt64 shared[batch_tuning::most_shared_slots];  ///< By slot: an address, or 0.
  unsigned shared_slots;
  unsigned groups;
  unsigned runs;
  unsigned run_bits;
  unsigned sums;
  unsigned spills;
  bool aligned;
};

struct TotalsJob {
  double* runs;                  ///< By run and sum. They are overwritten.
  const detail::UInt32* places;  ///< Of each sum, in `totals`.
  double* totals;
  unsigned run_count;
  unsigned sums;
};

/// These take a BatchJob, and a warp for each bundle of a group.
const void* batch_kernel_32();
const void* batch_kernel_64();
/// Takes a TotalsJob, and a column of threads for each sum.
const void* totals_kernel();

}  // namespace cuexpr::kernels
