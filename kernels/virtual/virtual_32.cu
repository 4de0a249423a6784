// The kernels that build, run and destroy trees of objects, for 32-bit cells.
#include <cuexpr/kernels/virtual/tree.cuh>

namespace cuexpr::kernels {

TreeKernels virtual_kernels_32() { return virtual_kernels<detail::UInt32>(); }

}  // namespace cuexpr::kernels
