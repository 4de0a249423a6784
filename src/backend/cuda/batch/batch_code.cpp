#include "backend/cuda/batch/batch_code.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>
#include <vector>

#include "backend/cuda/batch/bundles.hpp"
#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "support/exiting.hpp"

namespace cuexpr::cuda {

namespace {

/// The bundles of one machine, in device memory.
struct MachineCode {
  const void* kernel;
  int cell_bytes;
  int warps;
  int groups;
  int slots;
  int spills;
  detail::DeviceBuffer code;
  detail::DeviceBuffer starts;
  detail::DeviceBuffer sum_places;

  [[nodiscard]] std::size_t sums() const { return sum_places.size() / sizeof(std::uint32_t); }
};

namespace batch_tuning = kernels::batch_tuning;
static_assert(compiler::most_shared_slots == batch_tuning::most_shared_slots);

static_assert(compiler::most_slots * batch_tuning::slot_bytes <= kernels::block_shared_bytes);

std::int64_t tiles_in(std::int64_t rows, int cell_bytes) {
  return (rows - 1) / (batch_tuning::slot_bytes / cell_bytes) + 1;
}

detail::DeviceBuffer start_upload(std::span<const std::byte> bytes) {
  Stream stream = upload_stream();
  detail::DeviceBuffer buffer = working_memory(bytes.size(), {.stream = stream});
  if (!bytes.empty()) copy(buffer.data(), bytes.data(), bytes.size(), stream);
  return buffer;
}

MachineCode upload_machine(std::span<const compiler::BatchProgram* const> entries, int cell_bytes,
                           std::int64_t rows, int threads) {
  const void* kernel = cell_bytes == 4 ? kernels::batch_kernel_32() : kernels::batch_kernel_64();
  const int shared_bytes =
      device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device());
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "cudaFuncSetAttribute");
  const Bundles bundles = make_bundles(
      entries, {tiles_in(rows, cell_bytes), shared_bytes / batch_tuning::slot_bytes}, threads);
  MachineCode machine{kernel,
                      cell_bytes,
                      bundles.warps,
                      bundles.groups,
                      bundles.slots,
                      bundles.spills,
                      start_upload({bundles.code.get(), bundles.code_bytes}),
                      start_upload(std::as_bytes(std::span{bundles.starts})),
                      start_upload(std::as_bytes(std::span{bundles.sum_places}))};
  wait_for(upload_stream());
  return machine;
}

std::size_t partial_count(const kernels::BatchJob& job) {
  return (std::size_t{job.run_bits} + 1) * job.runs * job.sums;
}

/// The shortest runs that are not needlessly many, and whose sums fit `budget` if any do.
void choose_runs(kernels::BatchJob& job, std::int64_t tiles, std::size_t budget) {
  constexpr std::int64_t most_blocks = 8 * batch_tuning::enough_blocks;
  constexpr std::size_t most_partials = std::numeric_limits<unsigned>::max();
  for (;; ++job.run_bits) {
    const std::int64_t runs = ((tiles - 1) >> job.run_bits) + 1;
    if (runs > 1 && runs * job.groups > most_blocks) continue;
    job.runs = static_cast<unsigned>(runs);
    if (partial_count(job) <= std::min(budget / sizeof(double), most_partials)) return;
    if (runs == 1) break;
  }
  if (partial_count(job) <= most_partials) return;
  throw Error{ErrorKind::Limit, "the batch has too many sums", "split it into several batches"};
}

void share_columns(kernels::BatchJob& job, const compiler::BatchArguments& arguments,
                   int cell_bytes) {
  std::uint64_t bits = arguments.sums ? 0 : job.outputs | job.output_pitch;
  for (const compiler::Column& column : arguments.columns) {
    bits |= column.address;
    if (column.shared_slot == 0 || column.element_bytes != cell_bytes) continue;
    job.shared[column.shared_slot - 1] = column.address;
    job.shared_slots = std::max<unsigned>(job.shared_slots, column.shared_slot);
  }
  job.aligned = bits % detail::packet_bytes == 0;
}

Launch totals_launch(const MachineCode& machine, const kernels::BatchJob& job) {
  constexpr unsigned threads = 256;
  const unsigned across = std::clamp(threads / std::bit_ceil(job.runs), 1U, threads);
  const kernels::TotalsJob totals{job.partials + std::size_t{job.run_bits} * job.runs * job.sums,
                                  static_cast<const detail::UInt32*>(machine.sum_places.data()),
                                  std::bit_cast<double*>(job.outputs), job.runs, job.sums};
  return {kernels::totals_kernel(), (job.sums - 1) / across + 1, across, threads / across, 0,
          bytes_of(totals)};
}

void add_launches(Prepared& prepared, const MachineCode& machine, const void* column_addresses,
                  const compiler::BatchArguments& arguments, const CallOptions& options) {
  kernels::BatchJob job{};
  job.code = static_cast<const detail::Instruction*>(machine.code.data());
  job.bundles = static_cast<const kernels::Bundle*>(machine.starts.data());
  job.columns = static_cast<const detail::UInt64*>(column_addresses);
  job.outputs = arguments.outputs;
  job.output_pitch = arguments.output_pitch;
  job.rows = arguments.rows;
  job.groups = machine.groups;
  job.sums = machine.sums();
  job.spills = machine.spills;
  share_columns(job, arguments, machine.cell_bytes);

  const std::size_t budget = options.working_bytes / 2;
  choose_runs(job, tiles_in(arguments.rows, machine.cell_bytes), budget);
  job.partials = static_cast<double*>(
      reuse_for(prepared, prepared.partials, partial_count(job) * sizeof(double), options));
  std::size_t blocks = std::size_t{job.groups} * job.runs;
  if (machine.spills > 0) {
    const std::size_t block_bytes =
        std::size_t{job.spills} * machine.warps * batch_tuning::slot_bytes;
    blocks = std::clamp<std::size_t>(budget / block_bytes, 1, blocks);
    job.spill_memory = reuse_for(prepared, prepared.spills, blocks * block_bytes, options);
  }
  prepared.launches.push_back({machine.kernel, static_cast<unsigned>(blocks), detail::lanes_in_warp,
                               static_cast<unsigned>(machine.warps),
                               static_cast<std::size_t>(machine.slots) * batch_tuning::slot_bytes,
                               bytes_of(job)});
  if (arguments.sums) prepared.launches.push_back(totals_launch(machine, job));
}

class UploadedBatch final : public backend::PreparedBatch {
 public:
  UploadedBatch(std::vector<MachineCode> machines, std::int64_t programs)
      : machines_(std::move(machines)), programs_(programs) {
    check(cudaEventCreateWithFlags(&last_use_, cudaEventDisableTiming), "cudaEventCreate");
  }
  UploadedBatch(const UploadedBatch&) = delete;
  UploadedBatch& operator=(const UploadedBatch&) = delete;

  ~UploadedBatch() override {
    if (support::is_exiting()) return;
    const OutsideCapture outside;
    cudaEventSynchronize(last_use_);
    cudaEventDestroy(last_use_);
  }

  /// Queues one launch for each machine that the programs use.
  void run(const compiler::BatchArguments& arguments, const CallOptions& options,
           host::Progress& progress) override {
    Prepared prepared;
    std::vector<std::uint64_t> addresses(arguments.columns.size());
    std::ranges::transform(arguments.columns, addresses.begin(), &compiler::Column::address);
    const void* table = upload_for(prepared, std::as_bytes(std::span{addresses}), options);
    for (const MachineCode& machine : machines_) {
      add_launches(prepared, machine, table, arguments, options);
    }

    // Each use follows the one before, on whatever stream, so that one event covers them all.
    const std::scoped_lock lock{mutex_};
    check(cudaStreamWaitEvent(options.stream, last_use_), "cudaStreamWaitEvent");
    for (const Launch& each : prepared.launches) {
      launch(each, options.stream);
      check(cudaEventRecord(last_use_, options.stream), "cudaEventRecord");
    }
    progress.add(arguments.rows * programs_);
  }

 private:
  std::vector<MachineCode> machines_;
  std::int64_t programs_;
  std::mutex mutex_;
  cudaEvent_t last_use_ = nullptr;
};

}  // namespace

std::unique_ptr<backend::PreparedBatch> upload_batch(
    std::span<const compiler::BatchProgram> entries, std::int64_t rows, int threads) {
  std::vector<MachineCode> machines;
  for (const int cell_bytes : {4, 8}) {
    std::vector<const compiler::BatchProgram*> chosen;
    for (const compiler::BatchProgram& entry : entries) {
      if (entry.program->bytecode.cell_bytes == cell_bytes) chosen.push_back(&entry);
    }
    if (!chosen.empty()) machines.push_back(upload_machine(chosen, cell_bytes, rows, threads));
  }
  return std::make_unique<UploadedBatch>(std::move(machines), std::ssize(entries));
}

}  // namespace cuexpr::cuda
