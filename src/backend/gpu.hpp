// What a back end for GPUs offers besides computing: the memory and streams of the public
// interface.
#pragma once

#include <cuexpr/detail/embed/kernel_call.hpp>
#include <cuexpr/detail/stream_event.hpp>
#include <cuexpr/devices.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace cuexpr::backend {

class GpuBackend : public Backend {
 public:
  /// Why none of its GPUs can be used, or an empty string.
  [[nodiscard]] virtual std::string why_unusable() const = 0;
  [[nodiscard]] virtual std::vector<GpuInfo> list_gpus() const = 0;
  /// Why that one of them cannot, or an empty string.
  [[nodiscard]] virtual std::string why_unusable(int gpu) const = 0;
  /// Which run-time compiler was found, or why none is used.
  [[nodiscard]] virtual std::string describe_compiler() const = 0;
  virtual void search_for_compiler_in(std::vector<std::string> folders) const = 0;
  [[nodiscard]] virtual int current_gpu() const = 0;
  virtual void select_gpu(int gpu) const = 0;

  /// Allocates on the current GPU, in the order of `stream`.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, Stream stream) const = 0;
  virtual void release(void* memory, int gpu, Stream stream) const noexcept = 0;
  /// Copies in either direction, after the work on `stream`.
  virtual void copy_and_wait(void* target, const void* source, std::size_t bytes, int gpu,
                             Stream stream) const = 0;

  virtual void synchronize(Stream stream) const = 0;
  [[nodiscard]] virtual std::unique_ptr<detail::StreamEvent> record_event(int gpu,
                                                                          Stream stream) const = 0;

  /// For users' kernels, as kernel_call.hpp describes.
  [[nodiscard]] virtual LaunchInfo launch_if_specialised(const detail::KernelCall& call,
                                                         const detail::KernelGrid& grid) const = 0;
  [[nodiscard]] virtual LaunchInfo specialise_now(const detail::KernelCall& call) const = 0;

 protected:
  ~GpuBackend() = default;
};

/// Null in a build without one.
const GpuBackend* gpu_backend() noexcept;

/// Throws an error that says why, unless there is a GPU to use.
const GpuBackend& require_gpu();

}  // namespace cuexpr::backend
