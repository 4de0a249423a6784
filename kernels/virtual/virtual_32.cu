#include <cuexpr/kernels/virtual/tree.cuh>

namespace cuexpr::kernels {

TreeKernels virtual_kernels_32() { return virtual_kernels<detail::UInt32>(); }

}  // namespace cuexpr::kernels
