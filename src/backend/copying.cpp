#include "backend/copying.hpp"

#include <utility>

#include "plan/planning.hpp"

namespace cuexpr::backend {

CallOptions side_options(CallOptions options, Device device) {
  options.device = device;
  options.dispatch = device == Device::Gpu ? Dispatch::Switch : Dispatch::Auto;
  options.progress = nullptr;
  return options;
}

void copy_array(const ArrayView& source, const ArrayView& target, const CallOptions& options) {
  // A 16-bit float goes as its bits, since the way through float32 can lose the sign of a NaN.
  const DType dtype = source.dtype();
  if (dtype == target.dtype() && (dtype == DType::Float16 || dtype == DType::BFloat16)) {
    return copy_array(with_jumps(ArrayView{source.data(), DType::Int16, source.shape(),
                                           source.place(), source.strides()},
                                 jumps_of(source)),
                      {const_cast<void*>(target.data()), DType::Int16, target.shape(),
                       target.place(), target.strides()},
                      options);
  }
  const bool on_gpu = source.place() == Place::Device || target.place() == Place::Device;
  const CallOptions there = side_options(options, on_gpu ? Device::Gpu : Device::Cpu);
  const Inputs inputs{{"x", source.values()}};
  const Outputs outputs{{"", target.values()}};
  plan::Plan plan = plan::plan_call(plan::copying_formula(), inputs, outputs);
  const std::unique_ptr<Context> context = open_for(plan, there);
  context->run(std::move(plan), there);
}

const ArrayView* resident(const ArrayView& array, const Shape& shape, const Context& context,
                          const CallOptions& options, std::deque<OwnedArray>& copies) {
  if (array.place() == context.place() && array.size() == element_count(shape) &&
      array.contiguous())
    return &array;
  const ArrayView& copy = copies.emplace_back(array.dtype(), shape, context, options).view();
  copy_array(array, copy, options);
  return &copy;
}

}  // namespace cuexpr::backend
