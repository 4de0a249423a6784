// Chooses an interpreting kernel and its grid for a program, and launches it.
#include <cuexpr/device_array.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "cuda/api.hpp"
#include "cuda/check.hpp"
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
  int multiprocessors = 0;
  int resident_blocks = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, current_device()),
        "cudaDeviceGetAttribute");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident_blocks, kernel.entry,
                                                      grid.warps * kernels::warp_size,
                                                      shared_bytes(grid, bytecode.slots)),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  grid.blocks = std::min({grid.blocks, std::int64_t{multiprocessors} * resident_blocks,
                          std::max<std::int64_t>(1, affordable_warps / grid.warps)});
}

Job describe(const Bytecode& bytecode, const Arguments& arguments) {
  std::uintptr_t addresses = 0;
  for (const void* input : arguments.inputs) addresses |= std::bit_cast<std::uintptr_t>(input);
  for (const void* output : arguments.outputs) addresses |= std::bit_cast<std::uintptr_t>(output);
  return {.rows = arguments.rows,
          .device_code = nullptr,
          .spill_memory = nullptr,
          .fetches = bytecode.fetches,
          .slots = bytecode.slots,
          .spills = bytecode.spills,
          .aligned = addresses % kernels::chunk_bytes == 0};
}

void launch(const void* entry, dim3 blocks, dim3 threads, std::size_t shared, void* argument,
            Stream stream) {
  check(cudaLaunchKernel(entry, blocks, threads, &argument, shared, stream), "cudaLaunchKernel");
}

void launch(const kernels::Kernel& kernel, const Grid& grid, int slots, void* job, Stream stream) {
  launch(kernel.entry, dim3(static_cast<unsigned>(grid.blocks)),
         dim3(kernels::warp_size, grid.warps), shared_bytes(grid, slots), job, stream);
}

/// The code travels in kernel arguments: a copy from pageable memory could wait for the stream.
DeviceArray<Instruction> upload_code(const Bytecode& bytecode, const Arguments& arguments,
                                     Stream stream) {
  std::vector<Instruction> code(bytecode.code.size());
  compiler::link(bytecode, arguments, code.data());
  DeviceArray<Instruction> device_code(code.size(), stream);
  InlineJob piece{};
  for (std::size_t first = 0; first < code.size(); first += InlineJob::capacity) {
    const std::size_t count = std::min<std::size_t>(code.size() - first, InlineJob::capacity);
    std::copy_n(&code[first], count, piece.code);
    piece.job.device_code = device_code.data() + first;
    launch(kernels::copy_code_kernel(), dim3(1), dim3(static_cast<unsigned>(count)), 0, &piece,
           stream);
  }
  return device_code;
}

void run_short(const Bytecode& bytecode, const Arguments& arguments, Stream stream) {
  const kernels::Kernel kernel = bytecode.cell_bytes == 4 ? kernels::switch_kernels_32().for_short
                                                          : kernels::switch_kernels_64().for_short;
  InlineJob job{describe(bytecode, arguments), {}};
  compiler::link(bytecode, arguments, job.code);
  launch(kernel, plan_grid(kernel, bytecode, arguments.rows), bytecode.slots, &job, stream);
}

void run_long(const Bytecode& bytecode, const Arguments& arguments, Stream stream) {
  const kernels::Kernel kernel = bytecode.cell_bytes == 4 ? kernels::switch_kernels_32().for_long
                                                          : kernels::switch_kernels_64().for_long;
  Grid grid = plan_grid(kernel, bytecode, arguments.rows);
  grid.blocks = std::min<std::int64_t>(grid.blocks, std::numeric_limits<int>::max());
  if (bytecode.spills > 0) fit_to_spills(grid, kernel, bytecode);
  DeviceArray<std::byte> spill_memory(shared_bytes(grid, bytecode.spills) * grid.blocks, stream);
  DeviceArray<Instruction> code = upload_code(bytecode, arguments, stream);

  Job job = describe(bytecode, arguments);
  job.device_code = code.data();
  job.spill_memory = spill_memory.data();
  launch(kernel, grid, bytecode.slots, &job, stream);
}

}  // namespace

Dispatch run(const compiler::Program& program, const Arguments& arguments,
             const CallOptions& options) {
  const Bytecode& bytecode = program.bytecode;
  if (bytecode.code.size() <= InlineJob::capacity && bytecode.spills == 0) {
    run_short(bytecode, arguments, options.stream);
  } else {
    run_long(bytecode, arguments, options.stream);
  }
  return Dispatch::Switch;
}

}  // namespace cuexpr::cuda
