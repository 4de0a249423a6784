// The function-pointer kernels for 64-bit cells.
#include <cuexpr/kernels/pointers/interpreter.cuh>

namespace cuexpr::kernels {

KernelPair pointer_kernels_64() { return pointer_kernels<detail::UInt64>(); }

}  // namespace cuexpr::kernels
