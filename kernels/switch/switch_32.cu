// The switch kernels for 32-bit cells. Each width has a file, so that the two compile side by side.
#include <cuexpr/kernels/switch/kernels.cuh>

namespace cuexpr::kernels {

KernelPair switch_kernels_32() { return switch_kernels<detail::UInt32>(); }

}  // namespace cuexpr::kernels
