// The maths functions of the CPU that work on whole vectors, from SLEEF or of its own.
#pragma once

#include "backend/cpu/loops.hpp"

namespace cuexpr::cpu {

/// A loop over vectors for an operation, or null where libm's is used: in a build without
/// SLEEF, and with the baseline instructions, which lack the fused multiply-add that makes it fast.
Loop vector_maths(detail::Op op, detail::Type type, int cell_bytes);

}  // namespace cuexpr::cpu
