#include "cuda/interpreter.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "compiler/tree_builder.hpp"
#include "cuda/api.hpp"
#include "cuda/check.hpp"
#include "cuda/launching.hpp"
#include "kernels/launch.hpp"
#include "kernels/tuning.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Arguments;
using compiler::Bytecode;
using detail::Instruction;
using kernels::InlineJob;
using kernels::Job;

static_assert(compiler::most_slots * kernels::tuning::wide_chunks * kernels::warp_size *
                  kernels::chunk_bytes <=
              kernels::block_shared_bytes);

struct Grid {
  std::int64_t blocks = 0;
  int warps = 0;
  int slot_bytes = 0;  ///< Of one slot of one warp.
};

Grid plan_grid(const kernels::Kernel& kernel, const Bytecode& bytecode, std::int64_t rows) {
  Grid grid;
  grid.slot_bytes = kernel.chunks * kernels::warp_size * kernels::chunk_bytes;
  const int warp_bytes = std::max(bytecode.slots, 1) * grid.slot_bytes;
  grid.warps = std::min(kernels::tuning::warps_in_block, kernels::block_shared_bytes / warp_bytes);
  const int block_rows = grid.warps * grid.slot_bytes / bytecode.cell_bytes;
  grid.blocks = (rows + block_rows - 1) / block_rows;
  return grid;
}

std::size_t shared_bytes(const Grid& grid, int slots) {
  return static_cast<std::size_t>(grid.warps) * slots * grid.slot_bytes;
}

/// Every warp of the grid needs spill memory of its own, so only those that can run at once start.
void fit_to_spills(Grid& grid, const kernels::Kernel& kernel, const Bytecode& bytecode) {
  const std::int64_t warp_bytes = std::int64_t{bytecode.spills} * grid.slot_bytes;
  const std::int64_t affordable_warps = kernels::tuning::spill_budget_bytes / warp_bytes;
  const int multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, current_device());
  int resident_blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident_blocks, kernel.entry,
                                                      grid.warps * kernels::warp_size,
                                                      shared_bytes(grid, bytecode.slots)),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  grid.blocks = std::min({grid.blocks, std::int64_t{multiprocessors} * resident_blocks,
                          std::max<std::int64_t>(1, affordable_warps / grid.warps)});
}

Job describe(const Bytecode& bytecode, const Arguments& arguments) {
  return {.rows = arguments.rows,
          .device_code = nullptr,
          .spill_memory = nullptr,
          .fetches = bytecode.fetches,
          .slots = bytecode.slots,
          .spills = bytecode.spills,
          .aligned = is_aligned(arguments)};
}

void launch_grid(const kernels::Kernel& kernel, const Grid& grid, int slots, void* job,
                 Stream stream) {
  launch(kernel.entry, static_cast<unsigned>(grid.blocks), dim3(kernels::warp_size, grid.warps),
         shared_bytes(grid, slots), job, stream);
}

std::vector<Instruction> linked(const Bytecode& bytecode, const Arguments& arguments) {
  std::vector<Instruction> code(bytecode.code.size());
  compiler::link(bytecode, arguments, code.data());
  return code;
}

void run_short(const kernels::Kernel& kernel, const Bytecode& bytecode, const Arguments& arguments,
               Stream stream) {
  InlineJob job{describe(bytecode, arguments), {}};
  compiler::link(bytecode, arguments, job.code);
  launch_grid(kernel, plan_grid(kernel, bytecode, arguments.rows), bytecode.slots, &job, stream);
}

void run_long(const kernels::Kernel& kernel, const Bytecode& bytecode, const Arguments& arguments,
              const DeviceArray<std::byte>& code, Stream stream) {
  Grid grid = plan_grid(kernel, bytecode, arguments.rows);
  grid.blocks = std::min<std::int64_t>(grid.blocks, std::numeric_limits<int>::max());
  if (bytecode.spills > 0) fit_to_spills(grid, kernel, bytecode);
  DeviceArray<std::byte> spill_memory(shared_bytes(grid, bytecode.spills) * grid.blocks, stream);

  Job job = describe(bytecode, arguments);
  job.device_code = reinterpret_cast<const Instruction*>(code.data());
  job.spill_memory = spill_memory.data();
  launch_grid(kernel, grid, bytecode.slots, &job, stream);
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

void run_trees(const Executable& executable, const Arguments& arguments, Stream stream) {
  require_stack_for_trees();
  std::call_once(executable.trees_built,
                 [&] { executable.trees = compiler::build_trees(executable.program); });
  const Bytecode& trees = executable.trees;
  const kernels::TreeKernels kernels = tree_kernels(trees);

  std::vector<Instruction> records = linked(trees, arguments);
  DeviceArray<kernels::ObjectSpace> arena(records.size() - trees.fetches, stream);
  records[trees.fetches].value = std::bit_cast<detail::UInt64>(arena.data());
  const DeviceArray<std::byte> code = upload(std::as_bytes(std::span{records}), stream);

  kernels::TreeJob job{reinterpret_cast<const Instruction*>(code.data()) + trees.fetches,
                       arena.data(), static_cast<unsigned>(arena.size())};
  constexpr unsigned threads = 128;
  const unsigned blocks = (job.count + threads - 1) / threads;
  launch(kernels.construct_or_destroy, blocks, threads, 0, &job, stream);
  run_long(kernels.evaluate, trees, arguments, code, stream);
  job.destroy = true;
  launch(kernels.construct_or_destroy, blocks, threads, 0, &job, stream);
}

bool is_short(const Bytecode& bytecode) {
  return bytecode.code.size() <= InlineJob::capacity && bytecode.spills == 0;
}

kernels::Kernel kernel_for(Dispatch strategy, const Bytecode& bytecode) {
  if (strategy == Dispatch::Virtual) return tree_kernels(bytecode).evaluate;
  const bool narrow = bytecode.cell_bytes == 4;
  const kernels::KernelPair pair =
      strategy == Dispatch::Pointers
          ? (narrow ? kernels::pointer_kernels_32() : kernels::pointer_kernels_64())
          : (narrow ? kernels::switch_kernels_32() : kernels::switch_kernels_64());
  return is_short(bytecode) ? pair.for_short : pair.for_long;
}

}  // namespace

void interpret(Dispatch strategy, const Executable& executable, const Arguments& arguments,
               Stream stream) {
  const Bytecode& bytecode = executable.program.bytecode;
  if (strategy == Dispatch::Virtual) {
    run_trees(executable, arguments, stream);
  } else if (is_short(bytecode)) {
    run_short(kernel_for(strategy, bytecode), bytecode, arguments, stream);
  } else {
    const std::vector<Instruction> code = linked(bytecode, arguments);
    run_long(kernel_for(strategy, bytecode), bytecode, arguments,
             upload(std::as_bytes(std::span{code}), stream), stream);
  }
}

int load_interpreter(Dispatch strategy, const Executable& executable) {
  load_kernel(kernels::upload_kernel());
  return load_kernel(kernel_for(strategy, executable.program.bytecode).entry);
}

}  // namespace cuexpr::cuda
