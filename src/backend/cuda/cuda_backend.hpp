// NVIDIA's GPUs as a back end. This is the only way in from outside the folder.
#pragma once

#include "backend/gpu.hpp"

namespace cuexpr::cuda {

const backend::GpuBackend& cuda_backend() noexcept;

}  // namespace cuexpr::cuda
