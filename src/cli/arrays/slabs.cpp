#include "cli/arrays/slabs.hpp"

#include "cli/arrays/slab_cursor.hpp"
#include "cli/files/scratch.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <optional>
#include <utility>

namespace cuexpr::cli {
namespace {

// Shared among the results. Two slabs exist at a time: one is written while the next is computed.
constexpr std::int64_t slab_elements = std::int64_t{1} << 21U;

Shape common_shape(const std::vector<NamedResult>& results) {
  for (const NamedResult& result : results) {
    if (!result.info.shape.empty()) return result.info.shape;
  }
  return {};
}

Shape reversed_if(bool reverse, Shape axes) {
  if (reverse) std::ranges::reverse(axes);
  return axes;
}

double share_of(std::int64_t elements, const Shape& shape) {
  return static_cast<double>(elements) /
         static_cast<double>(std::max<std::int64_t>(element_count(shape), 1));
}

/// The array with the result's number of axes, reversed for Fortran order. There is none if it
/// doesn't broadcast to the result, which therefore doesn't depend on it.
std::optional<ArrayView> aligned_with(const Shape& result, const ArrayView& array, bool reverse) {
  if (array.shape().size() > result.size()) return std::nullopt;
  Shape shape = array.shape();
  Strides strides = array.strides();
  strides.insert(strides.begin(), result.size() - shape.size(), 0);
  shape.insert(shape.begin(), result.size() - shape.size(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && shape[axis] != result[axis]) return std::nullopt;
  }
  return ArrayView{array.data(), array.dtype(), reversed_if(reverse, shape), Place::Host,
                   reversed_if(reverse, strides)};
}

/// The part of an aligned input that a slab reads. That of a range is made in `values`.
ArrayView slab_of(const ArrayView& array, const SlabCursor& cursor, const Range* range,
                  std::vector<double>& values) {
  const auto* data = static_cast<const char*>(array.data());
  Shape shape = cursor.extent();
  std::int64_t first = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (array.shape()[axis] == 1) {
      shape[axis] = 1;
    } else {
      first = cursor.start()[axis];  // a range has only one such axis
      data += first * array.strides()[axis];
    }
  }
  if (range == nullptr) return {data, array.dtype(), shape, Place::Host, array.strides()};
  values.resize(static_cast<std::size_t>(element_count(shape)));
  fill_range(*range, first, values);
  return {std::as_const(values).data(), shape, Place::Host};
}

/// Views of `buffers`, which are made at the first and largest slab.
Outputs slab_outputs(const std::vector<NamedResult>& results, const Shape& extent,
                     std::vector<io::HostArray>& buffers) {
  Outputs outputs;
  for (const auto& [name, info] : results) {
    const Shape shape = info.shape.empty() ? Shape{} : extent;
    if (buffers.size() == outputs.size()) buffers.push_back(io::allocate_array(info.dtype, shape));
    void* data = io::writable_data<void>(buffers[outputs.size()]);
    outputs.emplace_back(name, ArrayView{data, info.dtype, shape, Place::Host});
  }
  return outputs;
}

std::int64_t elements_in_slab(const std::vector<NamedResult>& results) {
  return std::max<std::int64_t>(slab_elements / std::ssize(results), 1);
}

}  // namespace

SlabEvaluator::SlabEvaluator(const Request& request, CallOptions options)
    : request_(request),
      options_(std::move(options)),
      loaded_(load_inputs(request.bindings, RangeValues::Omitted)) {}

std::vector<NamedResult> SlabEvaluator::results() const {
  std::vector<NamedResult> results;
  results.reserve(request_.outputs.size());
  for (ResultInfo& info : request_.formula.results(loaded_.inputs, request_.outputs)) {
    results.push_back({request_.outputs[results.size()], std::move(info)});
  }
  return results;
}

bool SlabEvaluator::prefers_fortran_order(const NamedResult& result) const {
  double votes = 0;
  for (const Input& input : loaded_.inputs) {
    const auto* array = std::get_if<ArrayView>(&input.value);
    if (array == nullptr || !aligned_with(result.info.shape, *array, false)) continue;
    if (std::ranges::count_if(array->shape(), [](std::int64_t length) { return length > 1; }) > 1) {
      votes += static_cast<double>(array->size()) * (array->contiguous() ? -1 : 1);
    }
  }
  return votes > 0 && !reduces({result});
}

bool SlabEvaluator::reduces(const std::vector<NamedResult>& results) const {
  std::vector<std::string> outputs(results.size());
  std::ranges::transform(results, outputs.begin(), &NamedResult::name);
  return request_.formula.dependencies(outputs).reduces;
}

void SlabEvaluator::evaluate(const std::vector<NamedResult>& results, bool fortran_order,
                             const SlabSink& sink,
                             const std::function<void(double)>& progress) const {
  if (reduces(results)) return evaluate_whole(results, sink, progress);

  const Shape shape = common_shape(results);
  SlabCursor cursor{reversed_if(fortran_order, shape), elements_in_slab(results)};
  CallOptions options = options_;
  // The first slab chooses the device for all, so it bears only its share of the start.
  options.gpu_start_seconds *= share_of(element_count(cursor.extent()), shape);
  Inputs inputs = loaded_.inputs;
  std::vector<std::vector<double>> range_buffers(inputs.size());
  std::array<std::vector<io::HostArray>, 2> buffers;
  std::future<void> writing;  // after the buffers, so that an exception waits for it first
  std::int64_t done = 0;
  for (std::size_t turn = 0;; turn ^= 1U) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto* whole = std::get_if<ArrayView>(&loaded_.inputs[i].value);
      if (whole == nullptr || whole->shape().empty()) continue;
      if (const auto array = aligned_with(shape, *whole, fortran_order)) {
        const auto* range = std::get_if<Range>(&request_.bindings[i].source);
        inputs[i].value = slab_of(*array, cursor, range, range_buffers[i]);
      }
    }
    const Outputs slab = slab_outputs(results, cursor.extent(), buffers.at(turn));
    // Devices may differ in the last bit, so a short last slab must not go to another.
    options.device = request_.formula.evaluate(inputs, slab, options).device;
    done += element_count(cursor.extent());

    if (writing.valid()) writing.get();
    if (!cursor.advance()) return sink(slab);
    writing = std::async(std::launch::async, std::cref(sink), slab);
    progress(share_of(done, shape));
  }
}

// A reduction needs all of its input at once, so ranges and results go to scratch space.
void SlabEvaluator::evaluate_whole(const std::vector<NamedResult>& results, const SlabSink& sink,
                                   const std::function<void(double)>& progress) const {
  std::vector<io::HostArray> arrays;
  Inputs inputs = loaded_.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto* range = std::get_if<Range>(&request_.bindings[i].source)) {
      const std::size_t later_axes = std::get<ArrayView>(inputs[i].value).shape().size() - 1;
      inputs[i].value = arrays.emplace_back(range_values(*range, later_axes)).view;
    }
  }
  Outputs outputs;
  for (const auto& [name, info] : results) {
    outputs.emplace_back(name, arrays.emplace_back(io::scratch_array(info.dtype, info.shape)).view);
  }
  const Shape shape = common_shape(results);
  const double computing_share = shape.empty() ? 1 : 0.5;
  CallOptions options = options_;
  options.progress = [&](double share) {
    progress(share * computing_share);
    return true;
  };
  request_.formula.evaluate(inputs, outputs, options);

  SlabCursor cursor{shape, elements_in_slab(results)};
  std::vector<double> no_values;
  std::int64_t done = 0;
  do {
    if (done > 0) progress(computing_share + (1 - computing_share) * share_of(done, shape));
    Outputs slab = outputs;
    for (Output& part : slab) {
      if (!part.array.shape().empty()) part.array = slab_of(part.array, cursor, nullptr, no_values);
    }
    sink(slab);
    done += element_count(cursor.extent());
  } while (cursor.advance());
}

}  // namespace cuexpr::cli
