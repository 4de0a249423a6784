#include <cuexpr/detail/embed/kernel_call.hpp>

#include "backend/gpu.hpp"

namespace cuexpr::detail {

LaunchInfo launch_if_specialised(const KernelCall& call, const KernelGrid& grid) {
  return backend::require_gpu().launch_if_specialised(call, grid);
}

LaunchInfo specialise_now(const KernelCall& call) {
  return backend::require_gpu().specialise_now(call);
}

}  // namespace cuexpr::detail
