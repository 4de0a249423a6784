#include "cli/arrays/slabs.hpp"

#include <cuexpr/detail/cut_formula.hpp>

#include "cli/arrays/slab_cursor.hpp"
#include "cli/files/scratch.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <optional>
#include <set>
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

/// The array with the result's number of axes, reversed for Fortran order.
ArrayView aligned_with(const Shape& result, const ArrayView& array, bool reverse) {
  Shape shape = array.shape();
  Strides strides = array.strides();
  strides.insert(strides.begin(), result.size() - shape.size(), 0);
  shape.insert(shape.begin(), result.size() - shape.size(), 1);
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
  std::size_t used = 0;
  const auto next = [&](DType dtype, const Shape& shape) {
    if (buffers.size() == used) buffers.push_back(io::scratch_array(dtype, shape));
    return ArrayView{io::writable_data<void>(buffers[used++]), dtype, shape, Place::Host};
  };
  Outputs outputs;
  for (const auto& [name, info] : results) {
    const Shape shape = info.shape.empty() ? Shape{} : extent;
    const ArrayView values = next(info.dtype, shape);
    outputs.emplace_back(name,
                         info.may_be_missing ? values.with_mask(next(DType::Bool, shape)) : values);
  }
  return outputs;
}

CallOptions telling(CallOptions options, const SlabEvaluator::Progress& progress) {
  options.progress = [&progress](double share) {
    progress(share);
    return true;
  };
  return options;
}

std::vector<std::string> names_of(const std::vector<NamedResult>& results) {
  std::vector<std::string> names(results.size());
  std::ranges::transform(results, names.begin(), &NamedResult::name);
  return names;
}

/// Those of the inputs that the formula's outputs read. A table has a name of its own, so that it
/// is never cut into slabs.
Inputs read_by(const Formula& formula, const std::vector<std::string>& outputs,
               const Inputs& inputs) {
  const Dependencies uses = formula.dependencies(outputs);
  Inputs read;
  std::ranges::copy_if(inputs, std::back_inserter(read), [&](const Input& input) {
    return uses.names.contains(input.name) && !uses.only_tables.contains(input.name);
  });
  for (const std::string& name : uses.tables) {
    auto table = std::ranges::find(inputs, detail::table_input(name), &Input::name);
    if (table == inputs.end()) table = std::ranges::find(inputs, name, &Input::name);
    if (table != inputs.end()) read.emplace_back(*table).name = detail::table_input(name);
  }
  return read;
}

}  // namespace

SlabEvaluator::SlabEvaluator(const Request& request, CallOptions options)
    : request_(request),
      options_(std::move(options)),
      loaded_(load_inputs(request.bindings, request.formula.dependencies(request.outputs),
                          request.missing, RangeValues::Omitted)) {
  for (const Binding& binding : request.bindings) {
    if (const auto* range = std::get_if<Range>(&binding.source))
      ranges_.emplace(binding.name, range);
  }
}

const Range* SlabEvaluator::range_of(const Input& input) const {
  const auto found = ranges_.find(input.name);
  return found != ranges_.end() ? found->second : nullptr;
}

std::vector<NamedResult> SlabEvaluator::results() const {
  std::vector<NamedResult> results;
  results.reserve(request_.outputs.size());
  for (ResultInfo& info : request_.formula.results(loaded_.inputs, request_.outputs)) {
    results.push_back({request_.outputs[results.size()], std::move(info)});
  }
  return results;
}

bool SlabEvaluator::prefers_fortran_order(const NamedResult& result) const {
  return result.info.shape.size() > 1 &&
         cuexpr::prefers_fortran_order(read_by(request_.formula, {result.name}, loaded_.inputs));
}

void SlabEvaluator::evaluate(const std::vector<NamedResult>& results, bool fortran_order,
                             const SlabSink& sink, const Progress& progress) const {
  const std::vector<std::string> outputs = names_of(results);
  const Formula& formula = request_.formula;
  const Dependencies uses = formula.dependencies(outputs);
  if (uses.shifts) return evaluate_whole(results, fortran_order, sink, progress);
  if (!uses.reduces) {
    return map_slabs({formula, read_by(formula, outputs, loaded_.inputs), options_}, results,
                     fortran_order, sink, progress);
  }

  const detail::CutFormula cut{formula, loaded_.inputs, outputs};
  Step last{cut.finish(), loaded_.inputs, options_};
  std::vector<std::string> parts;
  const std::set<std::string> needed = last.formula.dependencies(outputs).names;
  for (const detail::CutReduction& reduction : cut.reductions()) {
    std::ranges::copy_if(reduction.parts, std::back_inserter(parts),
                         [&](const std::string& part) { return needed.contains(part); });
  }

  const double folding_share = common_shape(results).empty() ? 1 : 0.5;
  const std::vector<io::HostArray> folded =
      fold(cut.fold_whole(), parts, last.options.device,
           [&](double share) { progress(share * folding_share); });
  for (std::size_t part = 0; part < parts.size(); ++part)
    last.inputs.emplace_back(parts[part], folded[part].view);
  last.inputs = read_by(last.formula, outputs, last.inputs);
  map_slabs(last, results, fortran_order, sink,
            [&](double share) { progress(folding_share + (1 - folding_share) * share); });
}

// An element's neighbours may lie in any slab, so the results go by way of scratch space.
void SlabEvaluator::evaluate_whole(const std::vector<NamedResult>& results, bool fortran_order,
                                   const SlabSink& sink, const Progress& progress) const {
  const Shape shape = reversed_if(fortran_order, common_shape(results));
  std::vector<io::HostArray> arrays;
  Outputs written = slab_outputs(results, shape, arrays);
  const Outputs stored = written;
  for (Output& output : written) {
    if (!fortran_order) continue;
    const auto transposed = [](const ArrayView& array) {
      return ArrayView{const_cast<void*>(array.data()), array.dtype(),
                       reversed_if(true, array.shape()), Place::Host,
                       reversed_if(true, array.strides())};
    };
    const ArrayView* mask = output.array.mask();
    output.array = mask != nullptr ? transposed(output.array).with_mask(transposed(*mask))
                                   : transposed(output.array);
  }
  std::vector<io::HostArray> filled_ranges;
  request_.formula.evaluate(whole_inputs(request_.formula, names_of(results), filled_ranges),
                            written, telling(options_, progress));
  sink(stored);
}

Inputs SlabEvaluator::whole_inputs(const Formula& formula, const std::vector<std::string>& outputs,
                                   std::vector<io::HostArray>& filled_ranges) const {
  Inputs inputs = read_by(formula, outputs, loaded_.inputs);
  for (Input& input : inputs) {
    if (const Range* range = range_of(input)) {
      const std::size_t later_axes = std::get<ArrayView>(input.value).shape().size() - 1;
      input.value = filled_ranges.emplace_back(range_values(*range, later_axes)).view;
    }
  }
  return inputs;
}

// Slabs of a reduction's input would not be cut where its fixed order allows, so it takes them
// whole.
std::vector<io::HostArray> SlabEvaluator::fold(const Formula& formula,
                                               const std::vector<std::string>& parts,
                                               Device& device, const Progress& progress) const {
  std::vector<io::HostArray> filled_ranges;
  const Inputs inputs = whole_inputs(formula, parts, filled_ranges);
  std::vector<io::HostArray> arrays;
  Outputs outputs;
  for (const ResultInfo& part : formula.results(inputs, parts)) {
    outputs.emplace_back(parts[outputs.size()],
                         arrays.emplace_back(io::scratch_array(part.dtype, part.shape)).view);
  }
  device = formula.evaluate(inputs, outputs, telling(options_, progress)).device;
  return arrays;
}

void SlabEvaluator::map_slabs(const Step& step, const std::vector<NamedResult>& results,
                              bool fortran_order, const SlabSink& sink,
                              const Progress& progress) const {
  const Shape shape = common_shape(results);
  SlabCursor cursor{reversed_if(fortran_order, shape),
                    std::max<std::int64_t>(slab_elements / std::ssize(results), 1)};
  CallOptions options = step.options;
  // The first slab chooses the device for all, so it bears only its share of the start.
  options.gpu_start_seconds *= share_of(element_count(cursor.extent()), shape);

  Inputs inputs = step.inputs;
  std::vector<std::vector<double>> range_buffers(inputs.size());
  std::array<std::vector<io::HostArray>, 2> buffers;
  std::future<void> writing;  // after the buffers, so that an exception waits for it first
  std::int64_t done = 0;
  for (std::size_t turn = 0;; turn ^= 1U) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto* whole = std::get_if<ArrayView>(&step.inputs[i].value);
      if (whole == nullptr || whole->shape().empty() || detail::is_table_input(inputs[i].name))
        continue;
      const auto part_of = [&](const ArrayView& array) {
        return slab_of(aligned_with(shape, array, fortran_order), cursor, range_of(inputs[i]),
                       range_buffers[i]);
      };
      const ArrayView* mask = whole->mask();
      inputs[i].value =
          mask != nullptr ? part_of(*whole).with_mask(part_of(*mask)) : part_of(*whole);
    }
    const Outputs slab = slab_outputs(results, cursor.extent(), buffers.at(turn));
    // Devices may differ in the last bit, so a short last slab must not go to another.
    options.device = step.formula.evaluate(inputs, slab, options).device;
    done += element_count(cursor.extent());

    if (writing.valid()) writing.get();
    if (!cursor.advance()) return sink(slab);
    writing = std::async(std::launch::async, std::cref(sink), slab);
    progress(share_of(done, shape));
  }
}

}  // namespace cuexpr::cli
