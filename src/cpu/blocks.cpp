#include "cpu/blocks.hpp"

#include <cuexpr/detail/steps.hpp>

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>
#include <thread>
#include <vector>

namespace cuexpr::cpu {
namespace {

using compiler::Bytecode;
using detail::Instruction;

template <class Cell>
struct BlockLayout : detail::TileLayout<Cell, 8, 32, 1> {
  static constexpr bool has_user_functions = true;

  template <class Tile>
  static void call_user(const Tile& tile, detail::UserCall call) {
    const void* const operands[] = {tile.slot(call.operands[0]), tile.slot(call.operands[1]),
                                    tile.slot(call.operands[2])};
    tile.functions->functions[call.function].compute(call.in_double != 0, sizeof(Cell), operands,
                                                     tile.slot(call.result), BlockLayout::rows);
  }
};

template <class Layout>
struct BlockTile : detail::Tile<Layout> {
  const detail::FunctionTable* functions;
};

constexpr std::int64_t rows_in_batch = 16'384;  // what a thread takes at a time
constexpr double seconds_to_start_thread = 100e-6;
constexpr std::int64_t scratch_budget_bytes = std::int64_t{256} << 20;

double seconds_on_one_core(const compiler::Program& program, std::int64_t rows) {
  const double row_seconds = 0.4e-9 * static_cast<double>(program.cost) +
                             0.1e-9 * (program.bytes_read + program.bytes_written);
  return row_seconds * static_cast<double>(rows);
}

std::int64_t threads_for(const compiler::Program& program, std::int64_t rows) {
  static const std::int64_t cores = std::thread::hardware_concurrency();
  const double worthwhile = seconds_on_one_core(program, rows) / (2 * seconds_to_start_thread);
  const auto wanted = static_cast<std::int64_t>(std::min(worthwhile, static_cast<double>(cores)));
  return std::max<std::int64_t>(1, std::min(wanted, rows / rows_in_batch));
}

template <class Layout>
void run_rows(const compiler::Program& program, const Instruction* code,
              typename Layout::Chunk* scratch, std::int64_t begin, std::int64_t end) {
  constexpr auto cells =
      Layout::cell_bytes == 4 ? detail::Storage::Bits32 : detail::Storage::Bits64;
  const Bytecode& bytecode = program.bytecode;
  BlockTile<Layout> tile{{}, program.typed.graph.functions()};
  tile.slots = scratch;
  tile.spills = tile.slot(bytecode.slots + 1);
  for (tile.first_row = begin; tile.first_row < end; tile.first_row += Layout::rows) {
    tile.rows_left = static_cast<int>(std::min<std::int64_t>(end - tile.first_row, Layout::rows));
    tile.whole = tile.rows_left == Layout::rows;
    for (const Instruction& fetch : std::span{code, code + bytecode.fetches}) {
      if (fetch.save == detail::no_slot) continue;
      detail::Rows<Layout> rows;
      tile.template load<cells>(fetch.value, rows);
      rows.write(tile.slot(fetch.save));
    }
    detail::interpret<Layout>(tile, detail::Cursor::at(code, bytecode.fetches));
  }
}

template <class Layout>
void run_on_threads(const compiler::Program& program, const compiler::Arguments& arguments) {
  using Chunk = typename Layout::Chunk;
  const Bytecode& bytecode = program.bytecode;
  std::vector<Instruction> code(bytecode.code.size());
  compiler::link(bytecode, arguments, code.data());

  const std::int64_t chunks = std::int64_t{bytecode.slots + bytecode.spills + 1} * Layout::chunks;
  const std::int64_t affordable = scratch_budget_bytes / (chunks * std::int64_t{sizeof(Chunk)});
  const std::int64_t threads =
      std::clamp<std::int64_t>(affordable, 1, threads_for(program, arguments.rows));
  const auto scratch = std::make_unique_for_overwrite<Chunk[]>(chunks * threads);

  std::atomic<std::int64_t> next_row = 0;
  const auto work = [&](std::int64_t thread) {
    for (std::int64_t row = 0; (row = next_row.fetch_add(rows_in_batch)) < arguments.rows;) {
      run_rows<Layout>(program, code.data(), &scratch[chunks * thread], row,
                       std::min(row + rows_in_batch, arguments.rows));
    }
  };
  // Threads live for one call, so a forked child inherits no broken pool.
  std::vector<std::jthread> helpers;
  helpers.reserve(threads - 1);
  for (std::int64_t thread = 1; thread < threads; ++thread) helpers.emplace_back(work, thread);
  work(0);
}

}  // namespace

void run(const compiler::Program& program, const compiler::Arguments& arguments) {
  if (program.bytecode.cell_bytes == 4) {
    run_on_threads<BlockLayout<detail::UInt32>>(program, arguments);
  } else {
    run_on_threads<BlockLayout<detail::UInt64>>(program, arguments);
  }
}

double expected_seconds(const compiler::Program& program, std::int64_t rows) {
  return seconds_on_one_core(program, rows) / static_cast<double>(threads_for(program, rows));
}

}  // namespace cuexpr::cpu
