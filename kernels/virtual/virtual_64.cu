// The kernels that build, run and destroy trees of objects, for 64-bit cells.
#include <cuexpr/kernels/virtual/tree.cuh>

namespace cuexpr::kernels {

TreeKernels virtual_kernels_64() { return virtual_kernels<detail::UInt64>(); }

}  // namespace cuexpr::kernels
