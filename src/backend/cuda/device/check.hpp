// Turns a failure of CUDA into an Error.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace cuexpr::cuda {

/// Throws an Error that names `call` and the cause, unless `status` is success.
void check(cudaError_t status, std::string_view call);

}  // namespace cuexpr::cuda
