#pragma once

#include <cuexpr/formula.hpp>

namespace cuexpr::conformance {

/// Checks that NVRTC compiles what the jit strategy would generate for this call.
void compile_generated_source(const Formula& formula, Inputs inputs, Outputs outputs);

}  // namespace cuexpr::conformance
