// Each thread has two shuttles, and fills or empties one while the other is away. So copying on the
// host, uploads, kernels and downloads all overlap.
#include "cuda/staging.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "cuda/api.hpp"
#include "cuda/check.hpp"
#include "cuda/rates.hpp"
#include "cuda/routes.hpp"
#include "cuda/shuttle.hpp"
#include "host/packing.hpp"
#include "host/partials.hpp"
#include "host/pieces.hpp"
#include "host/threads.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Arguments;

constexpr int shuttles_in_thread = 2;
constexpr int most_copying_threads = 16;  // more gain nothing, once the bus is full
constexpr std::size_t least_piece_bytes = std::size_t{256} << 10U;
constexpr std::size_t most_piece_bytes = std::size_t{32} << 20U;

/// The bytes that travel for a window, of the arrays that go one way.
double bytes_by(Route::Way way, const Routes& routes, const Arguments& arguments,
                const compiler::Window& window) {
  const std::int64_t results = window.folded(arguments.folding).rows();
  double bytes = 0;
  for (const Route& route : routes.arrays) {
    if (route.way != way) continue;
    bytes += static_cast<double>(route.is_input() ? window.rows() : results) *
                 arguments.array(route.argument).element_bytes +
             staging_alignment;
  }
  return bytes;
}

struct Schedule {
  host::Pieces pieces;
  int threads;
  std::size_t shuttle_bytes;
  std::size_t launch_bytes;  ///< The part of those that a launch may use.
};

/// The largest pieces that fit the buffers and still give every shuttle one.
Schedule schedule(const Executable& executable, const Arguments& arguments, const Routes& routes,
                  const CallOptions& options) {
  const auto packed = [&](const compiler::Window& window) {
    return bytes_by(Route::Way::Packed, routes, arguments, window);
  };
  const auto moved = [&](const compiler::Window& window) {
    return packed(window) + bytes_by(Route::Way::Direct, routes, arguments, window);
  };
  const LaunchNeeds needs = launch_needs(executable, arguments, options.dispatch);
  const auto room = static_cast<double>(options.working_bytes - routes.whole_bytes);
  const double least_shuttle = std::max<double>(least_piece_bytes, 4 * needs.fixed_bytes);
  const double wanted = std::max(packed(arguments.window),
                                 std::min(moved(arguments.window), 2.0 * least_piece_bytes)) /
                        least_piece_bytes;
  const int threads = std::max(
      1, static_cast<int>(std::min({wanted, room / (shuttles_in_thread * least_shuttle),
                                    double{most_copying_threads},
                                    static_cast<double>(host::thread_count(options.threads))})));

  const double shuttles = threads * shuttles_in_thread;
  const double share = std::clamp<double>(room / shuttles, least_shuttle,
                                          std::max<double>(least_shuttle, most_piece_bytes));
  const double fair = std::max<double>(moved(arguments.window) / shuttles, least_piece_bytes);
  for (std::int64_t rows = arguments.window.rows();;
       rows = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(rows - 1))) {
    const host::Pieces pieces{arguments.window, arguments.folding, rows};
    const compiler::Window first = pieces[0];
    // Twice, since spills take up to half of what they are offered.
    const double for_launch =
        2 * (needs.fixed_bytes + needs.row_bytes * static_cast<double>(first.rows()));
    const bool fits = packed(first) <= Lane::pinned_bytes && moved(first) <= fair &&
                      moved(first) + for_launch + staging_alignment <= share;
    if (!fits && rows > 1) continue;
    if (packed(first) > Lane::pinned_bytes) {
      throw Error{ErrorKind::Limit, "the formula has too many reductions to stage for a GPU",
                  "use the CPU, or put the arrays on the device"};
    }
    return {pieces, static_cast<int>(std::min<std::int64_t>(threads, pieces.size())),
            padded(static_cast<std::size_t>(moved(first) + for_launch)),
            static_cast<std::size_t>(for_launch)};
  }
}

void upload_whole(const Routes& routes, Arguments& arguments, std::byte* memory, Stream stream) {
  if (routes.whole_bytes == 0) return;
  std::vector<std::byte> buffer(routes.whole_bytes);
  std::size_t offset = 0;
  for (const Route& route : routes.arrays) {
    if (route.way != Route::Way::Whole) continue;
    compiler::Array& array = arguments.array(route.argument);
    const std::int64_t count = distinct_count(array);
    host::pack(distinct_elements(array), {0, 1, 0, count}, &buffer[offset]);
    array = moved_to(array, std::bit_cast<std::uint64_t>(memory + offset));
    offset += padded(count * array.element_bytes);
  }
  copy(memory, buffer.data(), buffer.size(), stream);
  synchronize(stream);
}

}  // namespace

Dispatch run_staged(const Executable& executable, const Arguments& given,
                    const CallOptions& options, host::Progress& progress) {
  if (options.dispatch == Dispatch::Jit) warm_up(executable, options.dispatch);
  Arguments arguments = given;  // small inputs move to the device
  Routes routes = plan_routes(executable.program, arguments, options.working_bytes / 4);
  find_pinned(routes, arguments);
  const Schedule plan = schedule(executable, arguments, routes, options);
  const host::Pieces& pieces = plan.pieces;
  const std::int64_t shuttle_count = plan.threads * (pieces.size() > 1 ? shuttles_in_thread : 1);
  const detail::DeviceBuffer buffer =
      working_memory(routes.whole_bytes + shuttle_count * plan.shuttle_bytes, options);
  auto* memory = static_cast<std::byte*>(buffer.data());
  // The shuttles' streams, and the host's own reads, must come after what the caller has queued.
  synchronize(options.stream);
  upload_whole(routes, arguments, memory, options.stream);

  const CallOptions for_shuttles{.dispatch = options.dispatch, .working_bytes = plan.launch_bytes};
  host::Partials partials{executable.program, arguments, pieces};
  std::atomic<std::int64_t> next_piece = 0;
  std::atomic<Dispatch> dispatch = options.dispatch;
  const auto work = [&](int thread) {
    std::array<std::optional<Shuttle>, shuttles_in_thread> shuttles;
    std::size_t turn = 0;
    for (std::int64_t piece = 0; (piece = next_piece++) < pieces.size();) {
      std::optional<Shuttle>& shuttle = shuttles[turn];
      if (!shuttle) {
        const std::size_t offset = (turn * plan.threads + thread) * plan.shuttle_bytes;
        shuttle.emplace(executable, arguments, routes.arrays, for_shuttles,
                        std::span{memory + routes.whole_bytes + offset, plan.shuttle_bytes});
      }
      progress.add(shuttle->receive());
      if (thread == 0) progress.report();
      std::vector<compiler::Array> targets(arguments.outputs.size());
      for (std::size_t output = 0; output < targets.size(); ++output) {
        targets[output] = partials.target(output, piece);
      }
      dispatch = shuttle->send(pieces[piece], std::move(targets));
      turn = (turn + 1) % shuttles_in_thread;
    }
    for (std::size_t later = 0; later < shuttles_in_thread; ++later) {
      std::optional<Shuttle>& shuttle = shuttles[(turn + later) % shuttles_in_thread];
      if (shuttle) progress.add(shuttle->receive());
    }
  };
  host::run_on_threads(plan.threads, [&, device = current_device()](int thread) {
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
  const Routes routes = plan_routes(program, arguments, CallOptions{}.working_bytes / 4);
  const double bytes = bytes_by(Route::Way::Packed, routes, arguments, arguments.window);
  const double work =
      static_cast<double>(arguments.window.rows()) * static_cast<double>(program.cost);
  return seconds_to_start + seconds_to_copy(static_cast<double>(routes.whole_bytes), 1) +
         std::max(seconds_to_copy(bytes, threads), work / instructions_a_second);
}

}  // namespace cuexpr::cuda
