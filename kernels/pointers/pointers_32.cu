// The function-pointer kernels for 32-bit cells.
#include <cuexpr/kernels/pointers/interpreter.cuh>

namespace cuexpr::kernels {

KernelPair pointer_kernels_32() { return pointer_kernels<detail::UInt32>(); }

}  // namespace cuexpr::kernels
