// Copies of whole arrays, for jobs that read the same rows many times.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/detail/device_buffer.hpp>
#include <cuexpr/options.hpp>

#include <cstddef>
#include <memory>

namespace cuexpr::backend {

/// For the small steps around a job: on the CPU or by the interpreter, and without progress.
CallOptions side_options(CallOptions options, bool on_gpu);

/// Broadcasts and converts, as a formula's output does.
void copy_array(const ArrayView& source, const ArrayView& target, const CallOptions& options);

/// An uninitialised, contiguous array: on the host, or in the current GPU's working memory.
class OwnedArray {
 public:
  OwnedArray(DType dtype, const Shape& shape, Place place, const CallOptions& options);

  [[nodiscard]] const ArrayView& view() const { return view_; }
  [[nodiscard]] void* data() const { return const_cast<void*>(view_.data()); }

 private:
  void* allocate(DType dtype, const Shape& shape, Place place, const CallOptions& options);

  std::unique_ptr<std::byte[]> on_host_;
  detail::DeviceBuffer on_device_;
  ArrayView view_;
};

}  // namespace cuexpr::backend
