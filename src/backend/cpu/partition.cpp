#include "backend/cpu/partition.hpp"

#include <bit>
#include <cstdlib>

#include "backend/cpu/loops.hpp"

namespace cuexpr::cpu {
namespace {

using compiler::Folding;

constexpr std::int64_t scratch_for_a_thread = std::int64_t{16} << 20;
constexpr std::int64_t scratch_for_a_call = std::int64_t{256} << 20;

std::int64_t power_of_two_within(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(count, 1)));
}

std::int64_t scratch_for_a_row(const compiler::Program& program, Folding folding) {
  constexpr std::int64_t usual_fold_levels = 16;
  const compiler::Bytecode& bytecode = program.bytecode;
  const std::int64_t folds = folding == Folding::None ? 0 : std::ssize(program.typed.results);
  return (std::int64_t{bytecode.slots} + bytecode.spills + 1) * bytecode.cell_bytes +
         folds * usual_fold_levels * std::int64_t{sizeof(compiler::Cell)};
}

std::int64_t choose_slot_rows(const compiler::Program& program,
                              const compiler::Arguments& arguments) {
  // The slots should stay in the first-level cache. A tile of mapped arrays costs more to set up.
  constexpr std::int64_t cache_bytes = 24 << 10;
  const compiler::Bytecode& bytecode = program.bytecode;
  const std::int64_t cached = cache_bytes / ((bytecode.slots + 1) * bytecode.cell_bytes);
  const std::int64_t quickest = std::clamp<std::int64_t>(
      cached, 256, (bytecode.mapped.empty() ? 4096 : 8192) / bytecode.cell_bytes);
  const std::int64_t affordable =
      scratch_for_a_thread / scratch_for_a_row(program, arguments.folding);
  const std::int64_t needed = 2 * std::min(arguments.window.rows(), quickest) - 1;
  const std::int64_t least = program.bytecode.spreads ? 2 * arguments.window.columns - 1 : 0;
  return power_of_two_within(
      std::max<std::int64_t>({rows_in_group, least, std::min({quickest, affordable, needed})}));
}

bool has_transposed_array(const compiler::Program& program, const compiler::Arguments& arguments) {
  if (program.bytecode.spreads) return false;  // its tiles must have whole lines
  return std::ranges::any_of(program.bytecode.mapped, [&](compiler::Argument argument) {
    const compiler::Array& array = arguments.array(argument);
    if (array.lines.empty() || array.columns.empty()) return false;
    const std::int64_t down = std::abs(array.lines.front().stride);
    return down != 0 && down < std::abs(array.columns.front().stride);
  });
}

/// About a millisecond's work at most, unless that is less than a tile.
std::int64_t choose_rows_between_reports(const compiler::Program& program, std::int64_t slot_rows) {
  constexpr std::int64_t most_cost = 1 << 22;
  return std::clamp<std::int64_t>(power_of_two_within(most_cost / (program.cost + 1)), slot_rows,
                                  1 << 16);
}

plan::Pieces choose_pieces(const compiler::Program& program, const compiler::Arguments& arguments,
                           bool is_transposed, std::int64_t rows_between_reports) {
  // A limit on the number of pieces keeps a reduction's partial results few.
  constexpr std::int64_t enough_pieces = 256;
  const std::int64_t rows = arguments.window.rows();
  const std::int64_t small =
      std::min(rows_between_reports, std::max<std::int64_t>(rows / 64, 4096));
  const bool folds = arguments.folding != Folding::None;
  const std::int64_t band = std::min(periods_in_band * arguments.period, rows / 32);
  const std::int64_t most_rows = power_of_two_within(
      std::max({small, band, rows / (folds ? enough_pieces : 8 * enough_pieces)}));
  if (program.bytecode.spreads) return plan::Pieces::of_whole_lines(arguments.window, most_rows);
  // The cuts for folding columns are those that keep the lines longest.
  const bool wants_long_lines = !folds && !is_transposed;
  return {arguments.window, wants_long_lines ? Folding::Columns : arguments.folding, most_rows};
}

/// All of `length` if that fits in `room`, or else a power of two, at which a fold may be cut.
std::int64_t tile_extent(std::int64_t length, std::int64_t room) {
  return length <= room ? length : power_of_two_within(room);
}

/// Enough to read whole cache lines of a transposed array, or for a fold to take four at a time.
std::int64_t least_tile_lines(Folding folding, bool is_transposed) {
  if (is_transposed) return 32;
  return folding == Folding::Lines ? 4 : 1;
}

}  // namespace

bool can_hold_lines(const compiler::Program& program, const compiler::Arguments& arguments) {
  constexpr std::int64_t second_level_bytes = 1 << 20;
  const std::int64_t row_bytes = scratch_for_a_row(program, Folding::None) + sizeof(compiler::Cell);
  return arguments.window.columns <= second_level_bytes / row_bytes;
}

Partition::Partition(const compiler::Program& program, const compiler::Arguments& arguments)
    : folding(arguments.folding),
      is_transposed(has_transposed_array(program, arguments)),
      slot_rows(choose_slot_rows(program, arguments)),
      rows_between_reports(choose_rows_between_reports(program, slot_rows)),
      pieces(choose_pieces(program, arguments, is_transposed, rows_between_reports)),
      tile_columns(tile_extent(
          pieces[0].columns,
          slot_rows / std::min(pieces[0].lines, least_tile_lines(folding, is_transposed)))),
      tile_lines(tile_extent(pieces[0].lines, slot_rows / tile_columns)),
      affordable_threads(static_cast<int>(std::max<std::int64_t>(
          1, scratch_for_a_call / (slot_rows * scratch_for_a_row(program, folding))))) {}

}  // namespace cuexpr::cpu
