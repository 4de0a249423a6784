// Loops over the maths functions that the CPU back end computes by itself.
#pragma once

#include "backend/cpu/loops.hpp"

namespace cuexpr::cpu {

/// For an operation whose row says `elementary`. It needs a fused multiply-add to be fast.
Loop elementary_loop(detail::Op op, detail::Type type, int cell_bytes);

}  // namespace cuexpr::cpu
