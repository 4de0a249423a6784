// The kernels' tuning, as measured on Hopper. docs/performance.md gives the reasons.
#pragma once

#include <cstdint>

namespace cuexpr::kernels::tuning {

/// 16-byte chunks that a thread handles in one dispatch: four are 16 float32 or 8 float64 rows.
inline constexpr int wide_chunks = 4;
inline constexpr int narrow_chunks = 2;

/// With more slots, so few wide warps fit a multiprocessor that narrow ones are faster.
inline constexpr int most_wide_slots = 12;

inline constexpr int warps_in_block = 4;
inline constexpr int registers = 64;

inline constexpr std::int64_t spill_budget_bytes = std::int64_t{256} << 20;

}  // namespace cuexpr::kernels::tuning
