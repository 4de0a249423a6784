// The batch kernel for 64-bit cells.
#include <cuexpr/kernels/batch/interpreter.cuh>

namespace cuexpr::kernels {

const void* batch_kernel_64() {
  return reinterpret_cast<const void*>(interpret_batch<detail::UInt64>);
}

}  // namespace cuexpr::kernels
