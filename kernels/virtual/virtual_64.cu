#include <cuexpr/kernels/virtual/tree.cuh>

namespace cuexpr::kernels {

TreeKernels virtual_kernels_64() { return virtual_kernels<detail::UInt64>(); }

}  // namespace cuexpr::kernels
