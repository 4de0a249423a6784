// Copies of whole arrays, for jobs that read the same rows many times.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/options.hpp>

#include <memory>

#include "backend/backend.hpp"

namespace cuexpr::backend {

/// The options for the small steps around a job: by the interpreter, and without progress.
CallOptions side_options(CallOptions options, Device device);

/// Broadcasts and converts, as a formula's output does. It takes no notice of masks.
void copy_array(const ArrayView& source, const ArrayView& target, const CallOptions& options);

/// An uninitialised, contiguous array in a device's own memory.
class OwnedArray {
 public:
  OwnedArray(DType dtype, const Shape& shape, const Context& context, const CallOptions& options)
      : memory_(context.allocate(element_count(shape) * size_of(dtype), options)),
        view_(memory_.get(), dtype, shape, context.place()) {}

  [[nodiscard]] const ArrayView& view() const { return view_; }
  [[nodiscard]] void* data() const { return memory_.get(); }

 private:
  std::shared_ptr<void> memory_;
  ArrayView view_;
};

}  // namespace cuexpr::backend
