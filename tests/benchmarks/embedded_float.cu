#include "embedded_kernels.cuh"

template EmbeddedKernel embedded_kernel<float, 1>(const cuexpr::Formula&, suite::Data<float>&);
template EmbeddedKernel embedded_kernel<float, 4>(const cuexpr::Formula&, suite::Data<float>&);

namespace {
__global__ void add_one(float* values) { values[threadIdx.x] += 1; }
}  // namespace

void launch_bare_kernel(float* values) {
  add_one<<<1, 256>>>(values);
  suite::check(cudaGetLastError());
}
