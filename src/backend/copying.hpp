// Copies of whole arrays, for jobs that read the same rows many times.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/options.hpp>

#include <deque>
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

/// `array` in the device's memory, broadcast to `shape`, with its elements side by side. Unless it
/// already is so, it is copied to one more of `copies`.
const ArrayView* resident(const ArrayView& array, const Shape& shape, const Context& context,
                          const CallOptions& options, std::deque<OwnedArray>& copies);

}  // namespace cuexpr::backend
