// Launches a kernel of your own so that its formulas are soon compiled into it.
//
// The kernel and the launch must be in one file, which CMake's `cuexpr_specialise` names. The
// functions here are static, since each file has its own PTX.
#pragma once

#include <cuda_runtime.h>
#include <cuexpr/detail/embed/call_sites.cuh>
#include <cuexpr/detail/embed/kernel_call.hpp>
#include <cuexpr/error.hpp>

#include <cstddef>
#include <string>

#ifdef CUEXPR_KEPT_PTX
extern "C" const char* const CUEXPR_KEPT_PTX[];
#endif

// NOLINTBEGIN(misc-use-anonymous-namespace): in a header, that would be the greater surprise
namespace cuexpr {

/// What would stand between `<<<` and `>>>`.
struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

namespace detail {

/// Arguments convert to a kernel's parameters, and take no part in deducing them.
template <class T>
struct AsParameter {
  using Type = T;
};

inline int describe_kernel(const void* kernel, const char** name, int* ptx_version) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  *ptx_version = attributes.ptxVersion;
  return status != cudaSuccess ? status : cudaFuncGetName(name, kernel);
}

/// Both arrays have one element more than the kernel has parameters, so that neither is empty.
template <class Kernel, std::size_t Count>
static KernelCall call_of(Kernel* kernel, void* (&arguments)[Count],
                          const std::size_t (&sizes)[Count]) {
  KernelCall call{
      reinterpret_cast<const void*>(kernel), describe_kernel, nullptr, arguments, sizes, Count - 1};
#ifdef CUEXPR_KEPT_PTX
  [[maybe_unused]] void (*const probe)(float*) = sites::flags_probe<float>;
  call.kept_ptx = CUEXPR_KEPT_PTX;
#endif
  return call;
}

}  // namespace detail

/// Does what `kernel<<<...>>>(arguments...)` does, and throws Error if the launch fails. It never
/// waits for a compiler: the views among the arguments are interpreted until a copy of the kernel
/// with their formulas in it is ready. That copy gives the same bits.
template <class... Parameters>
static LaunchInfo launch(void (*kernel)(Parameters...), LaunchShape shape,
                         typename detail::AsParameter<Parameters>::Type... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  const std::size_t sizes[] = {sizeof(Parameters)..., 0};
  const detail::KernelCall call = detail::call_of(kernel, addresses, sizes);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (shape.stream == nullptr) shape.stream = cudaStreamPerThread;
#endif
  auto [blocks, threads, shared_bytes, stream] = shape;
  LaunchInfo info = detail::launch_if_specialised(
      call,
      {{blocks.x, blocks.y, blocks.z}, {threads.x, threads.y, threads.z}, shared_bytes, stream});
  if (info.is_specialised) return info;
  if (cudaLaunchKernel(call.kernel, blocks, threads, addresses, shared_bytes, stream) ==
      cudaSuccess)
    return info;
  throw Error{ErrorKind::Device,
              std::string{"the launch failed: "} + cudaGetErrorString(cudaGetLastError())};
}

/// Compiles now what `launch` would in the background, and launches nothing. Of the arguments, only
/// the views matter.
template <class... Parameters>
static LaunchInfo specialise(void (*kernel)(Parameters...),
                             typename detail::AsParameter<Parameters>::Type... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  const std::size_t sizes[] = {sizeof(Parameters)..., 0};
  return detail::specialise_now(detail::call_of(kernel, addresses, sizes));
}

}  // namespace cuexpr
// NOLINTEND(misc-use-anonymous-namespace)
