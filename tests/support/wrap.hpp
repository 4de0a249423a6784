#pragma once

#include <cuda_runtime_api.h>

/// Begins the function that the linker's --wrap=NAME calls in place of the CUDA runtime's, which
/// stays at hand as __real_NAME.
#define CUEXPR_WRAP(name, ...)                       \
  extern "C" cudaError_t __real_##name(__VA_ARGS__); \
  extern "C" cudaError_t __wrap_##name(__VA_ARGS__)
