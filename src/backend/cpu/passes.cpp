#include "backend/cpu/passes.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/cpu/partition.hpp"
#include "backend/cpu/rates.hpp"
#include "backend/cpu/reducer.hpp"
#include "backend/cpu/tile_machine.hpp"
#include "backend/host/partials.hpp"
#include "backend/host/threads.hpp"

namespace cuexpr::cpu {
namespace {

class Call {
 public:
  Call(const compiler::Program& program, const compiler::Arguments& arguments,
       host::Progress& progress)
      : program_(program),
        arguments_(arguments),
        progress_(progress),
        code_(program.bytecode.code.size()),
        partition_(program, arguments),
        partials_(program, arguments, partition_.pieces) {
    compiler::link(program.bytecode, arguments, code_.data());
  }

  void run(int most_threads) {
    int threads = static_cast<int>(std::min<std::int64_t>(
        {most_threads, partition_.affordable_threads, partition_.pieces.size()}));
    if (threads > 1) threads = worthwhile_threads(program_, arguments_.window.rows(), threads);
    host::run_on_threads(threads, [this, threads](int thread) {
      try {
        take_pieces(threads, thread == 0);
      } catch (...) {
        has_failed_ = true;
        throw;
      }
    });
    partials_.join(threads);
  }

 private:
  /// The start and the end of a run of pieces, which is empty when none is left. Long runs come
  /// first, since threads that first touch one page of a new array at once would each clear it.
  /// Single pieces come last, so that the threads end together.
  std::pair<std::int64_t, std::int64_t> claim_pieces(int threads) {
    constexpr std::int64_t runs_for_thread = 4;
    for (std::int64_t first = next_piece_;;) {
      const std::int64_t left = partition_.pieces.size() - first;
      const std::int64_t end = first + std::min(left, left / (runs_for_thread * threads) + 1);
      if (next_piece_.compare_exchange_weak(first, end)) return {first, end};
    }
  }

  void take_pieces(int threads, bool reports) {
    Reducer reducer{partition_, partials_, program_};
    TileMachine machine{program_, arguments_, code_.data(), partition_, reducer};
    std::int64_t unreported = 0;
    if (reports) progress_.report();
    for (std::int64_t piece = 0, end = 0; !has_failed_; ++piece) {
      if (piece == end) std::tie(piece, end) = claim_pieces(threads);
      if (piece == end) break;
      reducer.begin_piece(piece);
      partition_.for_each_tile(partition_.pieces[piece], [&](const Tile& tile) {
        machine.run(tile);
        unreported += tile.window.rows();
        if (unreported < partition_.rows_between_reports) return true;
        progress_.add(std::exchange(unreported, 0));
        if (reports) progress_.report();
        return !has_failed_;
      });
    }
    progress_.add(unreported);
  }

  const compiler::Program& program_;
  const compiler::Arguments& arguments_;
  host::Progress& progress_;
  std::vector<detail::Instruction> code_;
  Partition partition_;
  host::Partials partials_;
  // Apart from what every tile reads.
  alignas(host::cache_line_bytes) std::atomic<std::int64_t> next_piece_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

void run(const compiler::Program& program, const compiler::Arguments& arguments, int threads,
         host::Progress& progress) {
  Call{program, arguments, progress}.run(threads);
}

}  // namespace cuexpr::cpu
