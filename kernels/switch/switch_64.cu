// The switch kernels for 64-bit cells. Each width has a file, so that the two compile side by side.
#include <cuexpr/kernels/switch/kernels.cuh>

namespace cuexpr::kernels {

KernelPair switch_kernels_64() { return switch_kernels<detail::UInt64>(); }

}  // namespace cuexpr::kernels
