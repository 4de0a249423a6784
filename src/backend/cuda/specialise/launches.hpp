// Keeps the specialised copies of users' kernels, and launches one when it is ready.
#pragma once

#include <cuexpr/detail/embed/kernel_call.hpp>

namespace cuexpr::cuda {

LaunchInfo launch_if_specialised(const detail::KernelCall& call, const detail::KernelGrid& grid);
LaunchInfo specialise_now(const detail::KernelCall& call);

}  // namespace cuexpr::cuda
