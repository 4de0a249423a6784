#include "batch/site.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/members.hpp"
#include "host/threads.hpp"

namespace cuexpr::batch {
namespace {

std::optional<int> choose_site(const Columns& columns, const Programs& programs, int passes,
                               const ArrayView* output, const CallOptions& options) {
  if (options.dispatch != Dispatch::Auto && options.dispatch != Dispatch::Switch) {
    throw Error{ErrorKind::Argument, "a batch has no dispatch strategy but switch"};
  }
  std::vector<runtime::GivenArray> arrays{columns.arrays().begin(), columns.arrays().end()};
  if (output != nullptr) {
    const runtime::GivenArray given{{}, output, true};
    runtime::check_writable(given);
    for (const runtime::GivenArray& array : arrays)
      runtime::check_disjoint(std::array{array, given});
    runtime::check_alignment(given);
    arrays.push_back(given);
  }
  return runtime::choose_gpu(arrays, options, [&](int threads) {
    runtime::Workload work = programs.workload(columns.rows(), threads);
    work.cpu_seconds *= passes;
    work.gpu_instructions *= passes;
    for (const runtime::GivenArray& array : arrays) {
      work.copied_bytes += static_cast<double>(array.view->size() * size_of(array.view->dtype()));
    }
    return work;
  });
}

}  // namespace

Site::Site(const Columns& columns, const Programs& programs, int passes, const ArrayView* output,
           const CallOptions& options)
    : options_(options),
      gpu_(choose_site(columns, programs, passes, output, options)),
      threads_(host::thread_count(options.threads)) {
  if (gpu_) scope_.emplace(*gpu_);
  arguments_.rows = columns.rows();
  if (arguments_.rows > 0) arguments_.columns = columns.bring_to(place(), options, copies_);
}

CallOptions Site::side_options() const { return runtime::side_options(options_, gpu_.has_value()); }

ArrayView Site::rows_of(std::uint32_t column, DType dtype) const {
  return {std::bit_cast<const void*>(arguments_.columns[column].address),
          dtype,
          {arguments_.rows},
          place()};
}

Loaded Site::load(Crew crew) const {
  Loaded loaded{std::move(crew), nullptr};
  if (gpu_ && arguments_.rows > 0 && !loaded.crew.members.empty()) {
    loaded.code = cuda::upload_members(loaded.crew.members, arguments_.rows, threads_);
  }
  return loaded;
}

void Site::write_values(const Loaded& loaded, const ArrayView& output,
                        host::Progress& progress) const {
  if (output.size() == 0) return;
  const std::int64_t rows = arguments_.rows;
  compiler::MemberArguments arguments = arguments_;
  arguments.output_bytes = static_cast<int>(size_of(output.dtype()));
  if (output.place() == place()) {
    arguments.outputs = std::bit_cast<std::uint64_t>(output.data());
    arguments.output_pitch = rows * arguments.output_bytes;
    return run(loaded, arguments, progress);
  }

  // A slab of rows at a time goes through device memory.
  constexpr std::int64_t step = 16;  // keeps every column aligned
  const std::int64_t lines = std::ssize(loaded.crew.members);
  const std::int64_t bytes = arguments.output_bytes;
  const std::int64_t affordable =
      static_cast<std::int64_t>(options_.working_bytes / 2) / (lines * bytes * step);
  const std::int64_t slab_rows =
      std::clamp<std::int64_t>(affordable, 1, (rows - 1) / step + 1) * step;
  const runtime::OwnedArray slab{output.dtype(), {lines, slab_rows}, place(), options_};
  arguments.outputs = std::bit_cast<std::uint64_t>(slab.data());
  arguments.output_pitch = slab_rows * bytes;
  CallOptions copying = options_;
  copying.working_bytes = std::max(options_.working_bytes / 2, runtime::least_working_bytes);
  for (std::int64_t first = 0; first < rows; first += slab_rows) {
    progress.report();
    arguments.rows = std::min(slab_rows, rows - first);
    run(loaded, arguments, progress);
    const Shape shape{lines, arguments.rows};
    void* target = static_cast<std::byte*>(const_cast<void*>(output.data())) + first * bytes;
    runtime::copy_array({slab.data(), output.dtype(), shape, place(), {slab_rows * bytes, bytes}},
                        {target, output.dtype(), shape, Place::Host, {rows * bytes, bytes}},
                        copying);
    for (compiler::Column& column : arguments.columns) {
      column.address += slab_rows * column.element_bytes;
    }
  }
}

runtime::OwnedArray Site::sum(const Loaded& loaded, host::Progress& progress) const {
  runtime::OwnedArray sums{
      DType::Float64, {static_cast<std::int64_t>(loaded.crew.outputs)}, place(), options_};
  compiler::MemberArguments arguments = arguments_;
  arguments.outputs = std::bit_cast<std::uint64_t>(sums.data());
  arguments.sums = true;
  if (loaded.crew.outputs > 0) run(loaded, arguments, progress);
  return sums;
}

void Site::run(const Loaded& loaded, const compiler::MemberArguments& arguments,
               host::Progress& progress) const {
  if (!gpu_) return cpu::run_members(loaded.crew.members, arguments, threads_, progress);
  cuda::run_members(*loaded.code, arguments, options_);
  progress.add(arguments.rows * std::ssize(loaded.crew.members));
}

}  // namespace cuexpr::batch
