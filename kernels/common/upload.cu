// Writes a kernel's arguments to device memory, which is how a long program gets there.
#include <cuexpr/kernels/launch.hpp>

namespace cuexpr::kernels {
namespace {

__global__ void upload(const __grid_constant__ UploadPiece piece) {
  piece.target[threadIdx.x] = piece.words[threadIdx.x];
}

}  // namespace

const void* upload_kernel() { return reinterpret_cast<const void*>(upload); }

}  // namespace cuexpr::kernels
