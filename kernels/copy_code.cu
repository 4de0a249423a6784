#include "kernels/launch.hpp"

namespace cuexpr::kernels {
namespace {

__global__ void copy_code(const __grid_constant__ InlineJob piece) {
  piece.job.device_code[threadIdx.x] = piece.code[threadIdx.x];
}

}  // namespace

const void* copy_code_kernel() { return reinterpret_cast<const void*>(copy_code); }

}  // namespace cuexpr::kernels
