#include "backend/cpu/bands.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "backend/host/packing.hpp"

namespace cuexpr::cpu {
namespace {

bool runs_against_memory(const compiler::Array& array) {
  return std::ranges::any_of(array.columns, [&](const compiler::Axis& axis) {
    return axis.stride != 0 && std::abs(axis.stride) < std::abs(array.columns.front().stride);
  });
}

}  // namespace

Bands::Bands(const compiler::Program& program, const compiler::Arguments& arguments,
             const Partition& partition)
    : whole_(arguments.window) {
  if (arguments.period == 0) return;
  std::int64_t row_bytes = 0;
  for (const compiler::Argument argument : program.bytecode.mapped) {
    const compiler::Array& array = arguments.array(argument);
    bands_.push_back({runs_against_memory(array) ? &array : nullptr});
    if (bands_.back().array != nullptr) row_bytes += array.element_bytes;
  }
  constexpr std::int64_t most_bytes = 2 << 20;
  const std::int64_t most =
      std::min({partition.pieces[0].columns, periods_in_band * arguments.period,
                most_bytes / std::max<std::int64_t>(row_bytes, 1)});
  // A power of two, so that no band ends inside a tile.
  columns_ = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(most));
  if (columns_ < std::max(2 * arguments.period, partition.tile_columns)) bands_.clear();
}

host::StridedRuns Bands::runs_of(std::size_t array, const compiler::Window& tile) {
  Band& band = bands_[array];
  const std::int64_t element_bytes = band.array->element_bytes;
  const std::int64_t depth = (tile.first_column - whole_.first_column) % columns_;
  if (const std::int64_t first = tile.first_column - depth; first != band.first_column) {
    const std::int64_t left = whole_.first_column + whole_.columns - first;
    band.first_column = first;
    band.elements.resize(columns_ * element_bytes);
    host::pack(*band.array, {whole_.first_line, 1, first, std::min(columns_, left)},
               band.elements.data());
  }
  return {.address = std::bit_cast<std::uintptr_t>(&band.elements[depth * element_bytes]),
          .outer{},
          .inner{tile.columns, element_bytes, 1}};
}

}  // namespace cuexpr::cpu
