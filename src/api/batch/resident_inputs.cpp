#include "api/batch/resident_inputs.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/host/threads.hpp"

namespace cuexpr::batch {
namespace {

std::unique_ptr<backend::Context> open_device(const Columns& columns, const Programs& programs,
                                              int passes, const ArrayView* output,
                                              const CallOptions& options) {
  if (options.dispatch != Dispatch::Auto && options.dispatch != Dispatch::Switch) {
    throw Error{ErrorKind::Argument, "a batch has no dispatch strategy but switch"};
  }
  std::vector<plan::GivenArray> arrays{columns.arrays().begin(), columns.arrays().end()};
  if (output != nullptr) {
    std::vector<plan::GivenArray> written;
    plan::add_with_mask(written, {{}, output, true});
    for (const plan::GivenArray& given : written) {
      plan::check_writable(given);
      for (const plan::GivenArray& array : arrays) plan::check_disjoint(std::array{array, given});
      plan::check_alignment(given);
      arrays.push_back(given);
    }
  }
  return backend::open_for(arrays, options, [&] {
    backend::Workload work = programs.workload(columns.rows(), passes);
    for (const plan::GivenArray& array : arrays) {
      work.copied_bytes += static_cast<double>(array.view->size() * size_of(array.view->dtype()));
    }
    return work;
  });
}

}  // namespace

ResidentInputs::ResidentInputs(const Columns& columns, const Programs& programs, int passes,
                               const ArrayView* output, const CallOptions& options)
    : options_(options),
      context_(open_device(columns, programs, passes, output, options)),
      threads_(host::thread_count(options.threads)),
      cells_(columns.table().cells()) {
  arguments_.rows = columns.rows();
  if (arguments_.rows > 0)
    arguments_.columns = columns.bring_to(*context_, options, copies_, cells_);
}

CallOptions ResidentInputs::side_options() const {
  return backend::side_options(options_, device());
}

ArrayView ResidentInputs::rows_of(std::uint32_t column, DType dtype) const {
  return {std::bit_cast<const void*>(arguments_.columns[column].address),
          dtype,
          {arguments_.rows},
          context_->place()};
}

Loaded ResidentInputs::load(BatchLaunch launch) const {
  Loaded loaded{std::move(launch), nullptr};
  if (arguments_.rows > 0 && !loaded.launch.entries.empty()) {
    loaded.prepared = context_->prepare(loaded.launch.entries, arguments_.rows, threads_);
  }
  return loaded;
}

void ResidentInputs::write_values(const Loaded& loaded, const ArrayView& output,
                                  host::Progress& progress) const {
  if (output.size() == 0) return;
  const std::int64_t rows = arguments_.rows;
  compiler::BatchArguments arguments = arguments_;
  arguments.output_bytes = static_cast<int>(size_of(output.dtype()));
  if (output.place() == context_->place()) {
    arguments.outputs = std::bit_cast<std::uint64_t>(output.data());
    arguments.output_pitch = rows * arguments.output_bytes;
    return loaded.prepared->run(arguments, options_, progress);
  }

  // A slab of rows at a time goes through device memory.
  constexpr std::int64_t step = 16;  // keeps every column aligned
  const std::int64_t lines = std::ssize(loaded.launch.entries);
  const std::int64_t bytes = arguments.output_bytes;
  const std::int64_t affordable =
      static_cast<std::int64_t>(options_.working_bytes / 2) / (lines * bytes * step);
  const std::int64_t slab_rows =
      std::clamp<std::int64_t>(affordable, 1, (rows - 1) / step + 1) * step;
  const backend::OwnedArray slab{output.dtype(), {lines, slab_rows}, *context_, options_};
  arguments.outputs = std::bit_cast<std::uint64_t>(slab.data());
  arguments.output_pitch = slab_rows * bytes;
  CallOptions copying = options_;
  copying.working_bytes = std::max(options_.working_bytes / 2, backend::least_working_bytes);
  for (std::int64_t first = 0; first < rows; first += slab_rows) {
    progress.report();
    arguments.rows = std::min(slab_rows, rows - first);
    loaded.prepared->run(arguments, options_, progress);
    const Shape shape{lines, arguments.rows};
    void* target = static_cast<std::byte*>(const_cast<void*>(output.data())) + first * bytes;
    backend::copy_array(
        {slab.data(), output.dtype(), shape, context_->place(), {slab_rows * bytes, bytes}},
        {target, output.dtype(), shape, Place::Host, {rows * bytes, bytes}}, copying);
    for (compiler::Column& column : arguments.columns) {
      column.address += slab_rows * column.element_bytes;
    }
  }
}

backend::OwnedArray ResidentInputs::sum(const Loaded& loaded, host::Progress& progress) const {
  backend::OwnedArray sums{
      DType::Float64, {static_cast<std::int64_t>(loaded.launch.outputs)}, *context_, options_};
  compiler::BatchArguments arguments = arguments_;
  arguments.outputs = std::bit_cast<std::uint64_t>(sums.data());
  arguments.sums = true;
  if (loaded.launch.outputs > 0) loaded.prepared->run(arguments, options_, progress);
  return sums;
}

}  // namespace cuexpr::batch
