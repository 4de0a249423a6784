#include "backend/cuda/interpreter/interpreter.hpp"

#include <cuexpr/error.hpp>
#include <cuexpr/kernels/common/tuning.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include <cuexpr/kernels/launch.hpp>
#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "compiler/codegen/tree_builder.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Arguments;
using compiler::Bytecode;
using detail::Instruction;
using kernels::InlineJob;
using kernels::Job;

static_assert(compiler::most_slots * kernels::tuning::wide_chunks * detail::lanes_in_warp *
                  detail::packet_bytes <=
              kernels::block_shared_bytes);

struct Grid {
  std::int64_t blocks = 0;
  int warps = 0;
  int slot_bytes = 0;      ///< Of one slot of one warp.
  int exchange_bytes = 0;  ///< After the slots, for warps that share a line.
};

TileShape shape_of(const kernels::Kernel& kernel, const Bytecode& bytecode) {
  return {detail::packet_bytes / bytecode.cell_bytes, kernel.chunks};
}

/// A line that is spread and is longer than a tile gets a block to itself.
std::int64_t warps_in_line(const kernels::Kernel& kernel, const Bytecode& bytecode,
                           const Arguments& arguments) {
  return bytecode.spreads ? (arguments.window.columns - 1) / shape_of(kernel, bytecode).rows() + 1
                          : 1;
}

Grid plan_grid(const kernels::Kernel& kernel, const Bytecode& bytecode, const Arguments& arguments,
               std::int64_t rows) {
  Grid grid;
  grid.slot_bytes = kernel.chunks * detail::lanes_in_warp * detail::packet_bytes;
  const int warp_bytes = std::max(bytecode.slots, 1) * grid.slot_bytes;
  grid.warps = std::min(kernels::tuning::warps_in_block, kernels::block_shared_bytes / warp_bytes);
  if (const std::int64_t warps = warps_in_line(kernel, bytecode, arguments); warps > 1) {
    grid.warps = static_cast<int>(warps);
    grid.exchange_bytes = grid.warps * static_cast<int>(sizeof(detail::Moments));
  }
  const int block_rows = grid.warps * grid.slot_bytes / bytecode.cell_bytes;
  grid.blocks = (rows + block_rows - 1) / block_rows;
  return grid;
}

std::size_t shared_bytes(const Grid& grid, int slots) {
  return static_cast<std::size_t>(grid.warps) * slots * grid.slot_bytes;
}

/// Every warp of the grid needs spill memory of its own, so only those that can run at once start.
void fit_to_spills(Grid& grid, const kernels::Kernel& kernel, const Bytecode& bytecode,
                   std::size_t budget) {
  const std::int64_t warp_bytes = std::int64_t{bytecode.spills} * grid.slot_bytes;
  const std::int64_t affordable_warps = static_cast<std::int64_t>(budget / warp_bytes);
  const int multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, current_device());
  int resident_blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident_blocks, kernel.entry,
                                                      grid.warps * detail::lanes_in_warp,
                                                      shared_bytes(grid, bytecode.slots)),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  grid.blocks = std::min({grid.blocks, std::int64_t{multiprocessors} * resident_blocks,
                          std::max<std::int64_t>(1, affordable_warps / grid.warps)});
}

/// How many instructions' room the code takes, with its maps before it.
std::size_t linked_size(const Bytecode& bytecode, const Arguments& arguments) {
  return bytecode.code.size() + map_bytes(arguments, bytecode.mapped) / sizeof(Instruction);
}

/// Writes the code and its maps, and describes the job.
Job link_job(const kernels::Kernel& kernel, const Bytecode& bytecode, const Arguments& arguments,
             Instruction* code) {
  const auto first = static_cast<int>(linked_size(bytecode, arguments) - bytecode.code.size());
  Job job{.rows = arguments.window.rows(),
          .device_code = nullptr,
          .spill_memory = nullptr,
          .first_fetch = first,
          .first_gather = first + bytecode.fetches - bytecode.gathers,
          .first_step = first + bytecode.fetches,
          .slots = bytecode.slots,
          .spills = bytecode.spills,
          .aligned = is_aligned(arguments)};
  compiler::link(bytecode, arguments, code + first);
  if (bytecode.mapped.empty()) return job;
  const TileShape shape = shape_of(kernel, bytecode);
  const Tiles tiles = bytecode.spreads ? tiles_for_spreading(arguments.window, shape)
                                       : choose_tiles(arguments.window, arguments.folding, shape);
  write_maps(tiles, arguments, bytecode.mapped, code);
  if (arguments.window.lines > 1 || tiles.tiling.is_stacked())
    job.rows = tiles.count() * shape.rows();
  return job;
}

template <class Parameter>
Launch launch_of(const kernels::Kernel& kernel, const Grid& grid, int slots, const Parameter& job) {
  return {kernel.entry,
          static_cast<unsigned>(grid.blocks),
          detail::lanes_in_warp,
          static_cast<unsigned>(grid.warps),
          shared_bytes(grid, slots) + grid.exchange_bytes,
          bytes_of(job)};
}

Launch short_launch(const kernels::Kernel& kernel, const Bytecode& bytecode,
                    const Arguments& arguments) {
  InlineJob job{};
  job.job = link_job(kernel, bytecode, arguments, job.code);
  return launch_of(kernel, plan_grid(kernel, bytecode, arguments, job.job.rows), bytecode.slots,
                   job);
}

Launch long_launch(Prepared& prepared, const kernels::Kernel& kernel, const Bytecode& bytecode,
                   const Arguments& arguments, Job job, const CallOptions& options) {
  Grid grid = plan_grid(kernel, bytecode, arguments, job.rows);
  grid.blocks = std::min<std::int64_t>(grid.blocks, std::numeric_limits<int>::max());
  if (bytecode.spills > 0) {
    // The other half is for a reduction's partial results.
    fit_to_spills(grid, kernel, bytecode, options.working_bytes / 2);
    job.spill_memory = reuse_for(prepared, prepared.spills,
                                 shared_bytes(grid, bytecode.spills) * grid.blocks, options);
  }
  return launch_of(kernel, grid, bytecode.slots, job);
}

const Instruction* upload_code(Prepared& prepared, std::span<const Instruction> code,
                               const CallOptions& options) {
  return static_cast<const Instruction*>(upload_for(prepared, std::as_bytes(code), options));
}

kernels::TreeKernels tree_kernels(const Bytecode& bytecode) {
  return bytecode.cell_bytes == 4 ? kernels::virtual_kernels_32() : kernels::virtual_kernels_64();
}

/// The limit is the host program's to set, so it is only read.
void require_stack_for_trees() {
  std::size_t limit = 0;
  check(cudaDeviceGetLimit(&limit, cudaLimitStackSize), "cudaDeviceGetLimit");
  if (limit >= kernels::tuning::tree_stack_bytes) return;
  throw Error{ErrorKind::Device,
              fmt::format("the virtual strategy needs CUDA's default stack of {} bytes, but "
                          "cudaLimitStackSize is {}",
                          kernels::tuning::tree_stack_bytes, limit)};
}

const Bytecode& trees_of(const Executable& executable) {
  std::call_once(executable.trees_built,
                 [&] { executable.trees = compiler::build_trees(executable.program); });
  return executable.trees;
}

void prepare_trees(Prepared& prepared, const Bytecode& trees, const Arguments& arguments,
                   const CallOptions& options) {
  require_stack_for_trees();
  const kernels::TreeKernels kernels = tree_kernels(trees);
  std::vector<Instruction> records(linked_size(trees, arguments));
  Job evaluation = link_job(kernels.evaluate, trees, arguments, records.data());
  const auto count = static_cast<unsigned>(trees.code.size() - trees.fetches);
  void* arena = allocate_for(prepared, count * sizeof(kernels::ObjectSpace), options);
  records[evaluation.first_step].value = std::bit_cast<detail::UInt64>(arena);
  evaluation.device_code = upload_code(prepared, records, options);

  const auto for_each_object = [&](bool destroy) {
    constexpr unsigned threads = 128;
    const kernels::TreeJob job{evaluation.device_code + evaluation.first_step,
                               static_cast<kernels::ObjectSpace*>(arena), count, destroy};
    return Launch{kernels.construct_or_destroy,
                  (count + threads - 1) / threads,
                  threads,
                  1,
                  0,
                  bytes_of(job)};
  };
  prepared.launches.push_back(for_each_object(false));
  prepared.launches.push_back(
      long_launch(prepared, kernels.evaluate, trees, arguments, evaluation, options));
  prepared.launches.push_back(for_each_object(true));
}

bool is_short(const compiler::Program& program, std::size_t linked_size) {
  return linked_size <= InlineJob::capacity && program.bytecode.spills == 0 &&
         program.user_function == nullptr;
}

kernels::Kernel kernel_for(Dispatch strategy, const compiler::Program& program,
                           std::size_t linked_size) {
  if (program.user_function != nullptr) {
    kernels::Kernel kernel{nullptr, kernels::tuning::narrow_chunks};
    const int status =
        program.typed.graph.functions()->find_kernel(program.bytecode.cell_bytes, &kernel.entry);
    check(static_cast<cudaError_t>(status), "cudaGetKernel");
    return kernel;
  }
  if (strategy == Dispatch::Virtual) return tree_kernels(program.bytecode).evaluate;
  const bool narrow = program.bytecode.cell_bytes == 4;
  const kernels::KernelPair pair =
      strategy == Dispatch::Pointers
          ? (narrow ? kernels::pointer_kernels_32() : kernels::pointer_kernels_64())
          : (narrow ? kernels::switch_kernels_32() : kernels::switch_kernels_64());
  return is_short(program, linked_size) ? pair.for_short : pair.for_long;
}

}  // namespace

void add_interpreter(Prepared& prepared, const Executable& executable, const Arguments& arguments,
                     const CallOptions& options) {
  if (prepared.dispatch == Dispatch::Virtual) {
    return prepare_trees(prepared, trees_of(executable), arguments, options);
  }
  const Bytecode& bytecode = executable.program.bytecode;
  const std::size_t size = linked_size(bytecode, arguments);
  const kernels::Kernel kernel = kernel_for(prepared.dispatch, executable.program, size);
  if (is_short(executable.program, size)) {
    prepared.launches.push_back(short_launch(kernel, bytecode, arguments));
    return;
  }
  std::vector<Instruction> code(size + 1);  // the kernel reads one ahead
  Job job = link_job(kernel, bytecode, arguments, code.data());
  job.device_code = upload_code(prepared, code, options);
  prepared.launches.push_back(long_launch(prepared, kernel, bytecode, arguments, job, options));
}

bool can_hold_lines(Dispatch strategy, const compiler::Program& program,
                    const Arguments& arguments) {
  const Bytecode& bytecode = program.bytecode;
  if (program.user_function != nullptr || bytecode.spills > 0) return false;
  const kernels::Kernel kernel = kernel_for(strategy, program, linked_size(bytecode, arguments));
  if (warps_in_line(kernel, bytecode, arguments) > kernels::tuning::most_warps_in_line)
    return false;
  const Grid grid = plan_grid(kernel, bytecode, arguments, 1);
  return shared_bytes(grid, bytecode.slots) + grid.exchange_bytes <= kernels::block_shared_bytes;
}

TileShape interpreter_shape(Dispatch strategy, const Executable& executable,
                            const Arguments& arguments) {
  const Bytecode& bytecode = executable.program.bytecode;
  return shape_of(kernel_for(strategy, executable.program, linked_size(bytecode, arguments)),
                  bytecode);
}

LaunchNeeds interpreter_needs(Dispatch strategy, const Executable& executable) {
  const bool has_trees = strategy == Dispatch::Virtual;
  const Bytecode& bytecode = has_trees ? trees_of(executable) : executable.program.bytecode;
  const std::size_t record_bytes =
      sizeof(Instruction) + (has_trees ? sizeof(kernels::ObjectSpace) : 0);
  // Spills take a block's worth at the least.
  const double spill_row_bytes = static_cast<double>(bytecode.spills) * bytecode.cell_bytes;
  const int block_rows = kernels::tuning::warps_in_block * kernels::tuning::narrow_chunks *
                         detail::lanes_in_warp * detail::packet_bytes / bytecode.cell_bytes;
  return {static_cast<double>(bytecode.code.size() * record_bytes) + spill_row_bytes * block_rows,
          spill_row_bytes};
}

int load_interpreter(Dispatch strategy, const Executable& executable) {
  if (strategy == Dispatch::Virtual)
    load_kernel(tree_kernels(trees_of(executable)).construct_or_destroy);
  return load_kernel(
      kernel_for(strategy, executable.program, executable.program.bytecode.code.size()).entry);
}

}  // namespace cuexpr::cuda
