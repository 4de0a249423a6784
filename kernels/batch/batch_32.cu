// The batch kernel for 32-bit cells.
#include <cuexpr/kernels/batch/interpreter.cuh>

namespace cuexpr::kernels {

const void* batch_kernel_32() {
  return reinterpret_cast<const void*>(interpret_batch<detail::UInt32>);
}

}  // namespace cuexpr::kernels
