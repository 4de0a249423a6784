#include "cuda/staging.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "cuda/api.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Argument;

constexpr std::size_t staging_bytes = std::size_t{256} << 20U;
constexpr std::size_t row_granule = 256;  // keeps every run of every array aligned

}  // namespace

Dispatch run_staged(const Executable& executable, const compiler::Arguments& arguments,
                    std::span<const ArrayArgument> arrays, const CallOptions& options) {
  std::size_t row_bytes = 0;
  for (const ArrayArgument& array : arrays) row_bytes += array.on_host ? array.element_bytes : 0;
  const auto rows = static_cast<std::size_t>(arguments.rows);
  const std::size_t granules =
      std::min(staging_bytes / row_bytes, rows + row_granule) / row_granule;
  const std::size_t run_rows = granules * row_granule;
  const detail::DeviceBuffer buffer{run_rows, row_bytes, options.stream, options.allocator};

  compiler::Arguments staged = arguments;
  Dispatch dispatch = options.dispatch;
  for (std::size_t first = 0; first < rows; first += run_rows) {
    const std::size_t count = std::min(run_rows, rows - first);
    const auto original = [&](const ArrayArgument& array) {
      return std::bit_cast<std::byte*>(arguments.value_of(array.argument)) +
             first * array.element_bytes;
    };
    auto* unused = static_cast<std::byte*>(buffer.data());
    for (const ArrayArgument& array : arrays) {
      std::byte* place = array.on_host ? unused : original(array);
      if (array.on_host) unused += run_rows * array.element_bytes;
      if (array.argument.kind == Argument::Kind::Output) {
        staged.outputs[array.argument.index] = place;
        continue;
      }
      staged.inputs[array.argument.index] = place;
      if (array.on_host) copy(place, original(array), count * array.element_bytes, options.stream);
    }
    staged.rows = static_cast<std::int64_t>(count);
    dispatch = run(executable, staged, options);
    for (const ArrayArgument& array : arrays) {
      if (!array.on_host || array.argument.kind != Argument::Kind::Output) continue;
      copy(original(array), staged.outputs[array.argument.index], count * array.element_bytes,
           options.stream);
    }
  }
  synchronize(options.stream);
  return dispatch;
}

double expected_staged_seconds(const compiler::Program& program, std::int64_t rows) {
  constexpr double seconds_to_start_cuda = 0.3;
  constexpr double pageable_bytes_a_second = 6e9;
  return seconds_to_start_cuda + static_cast<double>(rows) *
                                     (program.bytes_read + program.bytes_written) /
                                     pageable_bytes_a_second;
}

}  // namespace cuexpr::cuda
