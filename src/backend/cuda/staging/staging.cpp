// Each thread has two workers, and fills or empties one while the other is away. So copying on the
// host, uploads, kernels and downloads all overlap.
#include "backend/cuda/staging/staging.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cassert>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/dispatch.hpp"
#include "backend/cuda/rates.hpp"
#include "backend/cuda/staging/copy_plan.hpp"
#include "backend/cuda/staging/worker.hpp"
#include "backend/host/packing.hpp"
#include "backend/host/partials.hpp"
#include "backend/host/threads.hpp"
#include "plan/pieces.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Arguments;

constexpr int workers_in_thread = 2;
constexpr int most_copying_threads = 16;  // more gain nothing, once the bus is full
constexpr std::size_t least_piece_bytes = std::size_t{256} << 10U;
constexpr std::size_t most_piece_bytes = std::size_t{32} << 20U;

/// The bytes that travel for a window, of the arrays that go one way.
double bytes_by(ArrayCopy::Way way, const CopyPlan& copies, const Arguments& arguments,
                const compiler::Window& window) {
  const std::int64_t results = window.folded(arguments.folding).rows();
  double bytes = 0;
  for (const ArrayCopy& array_copy : copies.arrays) {
    if (array_copy.way != way) continue;
    bytes += static_cast<double>(array_copy.is_input() ? window.rows() : results) *
                 arguments.array(array_copy.argument).element_bytes +
             staging_alignment;
  }
  return bytes;
}

struct Schedule {
  plan::Pieces pieces;
  int threads;
  std::size_t worker_bytes;
  std::size_t launch_bytes;  ///< The part of those that a launch may use.
};

/// The largest pieces that fit the buffers and still give every worker one.
Schedule choose_schedule(const Executable& executable, const Arguments& arguments,
                         const CopyPlan& copies, const CallOptions& options) {
  const auto packed = [&](const compiler::Window& window) {
    return bytes_by(ArrayCopy::Way::Packed, copies, arguments, window);
  };
  const auto moved = [&](const compiler::Window& window) {
    return packed(window) + bytes_by(ArrayCopy::Way::Direct, copies, arguments, window);
  };
  const LaunchNeeds needs = launch_needs(executable, arguments, options.dispatch);
  const auto room = static_cast<double>(options.working_bytes - copies.whole_bytes);
  const double least_worker = std::max<double>(least_piece_bytes, 4 * needs.fixed_bytes);
  const double wanted = std::max(packed(arguments.window),
                                 std::min(moved(arguments.window), 2.0 * least_piece_bytes)) /
                        least_piece_bytes;
  const int threads = std::max(
      1, static_cast<int>(std::min({wanted, room / (workers_in_thread * least_worker),
                                    double{most_copying_threads},
                                    static_cast<double>(host::thread_count(options.threads))})));

  const double workers = threads * workers_in_thread;
  const double share = std::clamp<double>(room / workers, least_worker,
                                          std::max<double>(least_worker, most_piece_bytes));
  const double fair = std::max<double>(moved(arguments.window) / workers, least_piece_bytes);
  for (std::int64_t rows = arguments.window.rows();;
       rows = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(rows - 1))) {
    const plan::Pieces pieces{arguments.window, arguments.folding, rows};
    const compiler::Window first = pieces[0];
    // Twice, since spills take up to half of what they are offered.
    const double for_launch =
        2 * (needs.fixed_bytes + needs.row_bytes * static_cast<double>(first.rows()));
    const bool fits = packed(first) <= StagingBuffer::pinned_bytes && moved(first) <= fair &&
                      moved(first) + for_launch + staging_alignment <= share;
    if (!fits && rows > 1) continue;
    if (packed(first) > StagingBuffer::pinned_bytes) {
      throw Error{ErrorKind::Limit, "the formula has too many reductions to stage for a GPU",
                  "use the CPU, or put the arrays on the device"};
    }
    return {pieces, static_cast<int>(std::min<std::int64_t>(threads, pieces.size())),
            padded(static_cast<std::size_t>(moved(first) + for_launch)),
            static_cast<std::size_t>(for_launch)};
  }
}

void upload_whole(const CopyPlan& copies, Arguments& arguments, std::byte* memory, Stream stream) {
  if (copies.whole_bytes == 0) return;
  std::vector<std::byte> buffer(copies.whole_bytes);
  std::size_t offset = 0;
  for (const ArrayCopy& array_copy : copies.arrays) {
    if (array_copy.way != ArrayCopy::Way::Whole) continue;
    compiler::Array& array = arguments.array(array_copy.argument);
    const std::int64_t count = distinct_count(array);
    host::pack(distinct_elements(array), {0, 1, 0, count}, &buffer[offset]);
    array = moved_to(array, std::bit_cast<std::uint64_t>(memory + offset));
    offset += padded(count * array.element_bytes);
  }
  copy(memory, buffer.data(), buffer.size(), stream);
  wait_for(stream);
}

/// Any row may need any element, so a table goes whole, whatever its size.
std::vector<detail::DeviceBuffer> upload_tables(Arguments& arguments, const CallOptions& options) {
  std::vector<detail::DeviceBuffer> buffers;
  for (compiler::TableArgument& table : arguments.tables) {
    if (!std::exchange(table.on_host, false)) continue;
    void* memory = buffers.emplace_back(working_memory(table.bytes, options)).data();
    compiler::Cell& address = arguments.uniforms[table.uniform];
    copy(memory, std::bit_cast<const void*>(address), table.bytes, options.stream);
    address = std::bit_cast<compiler::Cell>(memory);
  }
  return buffers;
}

}  // namespace

Dispatch run_staged(const Executable& executable, const Arguments& given,
                    const CallOptions& options, host::Progress& progress) {
  // The host joins the pieces' partial results.
  assert(given.folding == compiler::Folding::None ||
         std::ranges::all_of(given.outputs, &compiler::Array::on_host));
  if (options.dispatch == Dispatch::Jit) warm_up(executable, options.dispatch);
  Arguments arguments = given;  // small inputs move to the device
  CopyPlan copies = plan_copies(executable.program, arguments, options.working_bytes / 4);
  find_pinned(copies, arguments);
  const Schedule schedule = choose_schedule(executable, arguments, copies, options);
  const plan::Pieces& pieces = schedule.pieces;
  const std::int64_t worker_count = schedule.threads * (pieces.size() > 1 ? workers_in_thread : 1);
  const detail::DeviceBuffer buffer =
      working_memory(copies.whole_bytes + worker_count * schedule.worker_bytes, options);
  auto* memory = static_cast<std::byte*>(buffer.data());
  const std::vector<detail::DeviceBuffer> tables = upload_tables(arguments, options);
  // The workers' streams, and the host's own reads, must come after what the caller has queued.
  wait_for(options.stream);
  upload_whole(copies, arguments, memory, options.stream);

  const CallOptions for_workers{.dispatch = options.dispatch,
                                .working_bytes = schedule.launch_bytes};
  host::Partials partials{executable.program, arguments, pieces};
  std::atomic<std::int64_t> next_piece = 0;
  std::atomic<Dispatch> dispatch = options.dispatch;
  const auto work = [&](int thread) {
    std::array<std::optional<StagingWorker>, workers_in_thread> workers;
    std::size_t turn = 0;
    for (std::int64_t piece = 0; (piece = next_piece++) < pieces.size();) {
      std::optional<StagingWorker>& worker = workers[turn];
      if (!worker) {
        const std::size_t offset = (turn * schedule.threads + thread) * schedule.worker_bytes;
        worker.emplace(executable, arguments, copies.arrays, for_workers,
                       std::span{memory + copies.whole_bytes + offset, schedule.worker_bytes});
      }
      progress.add(worker->receive());
      if (thread == 0) progress.report();
      std::vector<compiler::Array> targets(arguments.outputs.size());
      for (std::size_t output = 0; output < targets.size(); ++output) {
        targets[output] = partials.target(output, piece);
      }
      dispatch = worker->send(pieces[piece], std::move(targets));
      turn = (turn + 1) % workers_in_thread;
    }
    for (std::size_t later = 0; later < workers_in_thread; ++later) {
      std::optional<StagingWorker>& worker = workers[(turn + later) % workers_in_thread];
      if (worker) progress.add(worker->receive());
    }
  };
  host::run_on_threads(schedule.threads, [&, device = current_device()](int thread) {
    try {
      select_device(device);
      const OutsideCapture outside;
      work(thread);
    } catch (...) {
      next_piece = pieces.size();
      throw;
    }
  });
  partials.join(host::thread_count(options.threads));
  return dispatch;
}

double expected_staged_seconds(const compiler::Program& program, const Arguments& arguments,
                               int threads) {
  const CopyPlan copies = plan_copies(program, arguments, CallOptions{}.working_bytes / 4);
  const double bytes = bytes_by(ArrayCopy::Way::Packed, copies, arguments, arguments.window);
  const double work =
      static_cast<double>(arguments.window.rows()) * static_cast<double>(program.cost);
  std::size_t whole_bytes = copies.whole_bytes;
  for (const compiler::TableArgument& table : arguments.tables) whole_bytes += table.bytes;
  return seconds_to_start + seconds_to_copy(static_cast<double>(whole_bytes), 1) +
         std::max(seconds_to_copy(bytes, threads), work / instructions_a_second);
}

}  // namespace cuexpr::cuda
