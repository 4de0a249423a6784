#include "backend/copying.hpp"

#include <cuexpr/formula.hpp>

#include "backend/cuda/device/runtime.hpp"
#include "plan/shapes.hpp"

namespace cuexpr::backend {

CallOptions side_options(CallOptions options, bool on_gpu) {
  options.device = on_gpu ? Device::Gpu : Device::Cpu;
  options.dispatch = on_gpu ? Dispatch::Switch : Dispatch::Auto;
  options.progress = nullptr;
  return options;
}

void copy_array(const ArrayView& source, const ArrayView& target, const CallOptions& options) {
  // A 16-bit float goes as its bits, since the way through float32 can lose the sign of a NaN.
  const DType dtype = source.dtype();
  if (dtype == target.dtype() && (dtype == DType::Float16 || dtype == DType::BFloat16)) {
    return copy_array(
        {source.data(), DType::Int16, source.shape(), source.place(), source.strides()},
        {const_cast<void*>(target.data()), DType::Int16, target.shape(), target.place(),
         target.strides()},
        options);
  }
  const bool on_gpu = source.place() == Place::Device || target.place() == Place::Device;
  Formula{"x"}.evaluate({{"x", source}}, target, side_options(options, on_gpu));
}

OwnedArray::OwnedArray(DType dtype, const Shape& shape, Place place, const CallOptions& options)
    : view_(allocate(dtype, shape, place, options), dtype, shape, place) {}

void* OwnedArray::allocate(DType dtype, const Shape& shape, Place place,
                           const CallOptions& options) {
  const std::size_t bytes = element_count(shape) * size_of(dtype);
  if (place == Place::Device) return (on_device_ = cuda::working_memory(bytes, options)).data();
  return (on_host_ = std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
}

}  // namespace cuexpr::backend
