// The kernels' tuning, as measured on Hopper. docs/performance.md gives the reasons.
#pragma once

namespace cuexpr::kernels::tuning {

/// 16-byte chunks that a thread handles in one dispatch: four are 16 float32 or 8 float64 rows.
inline constexpr int wide_chunks = 4;
/// A long program tends to need many slots, and narrower tiles leave room for more warps.
inline constexpr int narrow_chunks = 2;
/// The pointers and virtual strategies pass a thread's rows through every call.
inline constexpr int comparison_chunks = 2;

inline constexpr int warps_in_block = 4;
/// For a block that shares one line. More would not find registers.
inline constexpr int most_warps_in_line = 20;

/// With fewer, the cold functions push the dispatch loop's state out to local memory.
template <int CellBytes>
inline constexpr int registers = CellBytes == 4 ? 64 : 72;
/// The kernel for long programs has more state, and mostly fewer warps than would fit anyway.
inline constexpr int long_registers = 96;

/// CUDA's default, which the deepest tree of the virtual strategy fits.
inline constexpr unsigned tree_stack_bytes = 1024;

}  // namespace cuexpr::kernels::tuning
