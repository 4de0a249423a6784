// Stands in for the pointers and virtual strategies in a build that leaves them out.
#include <cuexpr/error.hpp>

#include <cuexpr/kernels/launch.hpp>

namespace cuexpr::kernels {
namespace {

[[noreturn]] void refuse_comparison() {
  throw Error{ErrorKind::Argument, "this build has no pointers or virtual strategy",
              "configure it with -DCUEXPR_COMPARISON_STRATEGIES=ON"};
}

}  // namespace

KernelPair pointer_kernels_32() { refuse_comparison(); }
KernelPair pointer_kernels_64() { refuse_comparison(); }
TreeKernels virtual_kernels_32() { refuse_comparison(); }
TreeKernels virtual_kernels_64() { refuse_comparison(); }

}  // namespace cuexpr::kernels
