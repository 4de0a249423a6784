#include "backend/cpu/passes.hpp"

#include <algorithm>
#include <atomic>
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
    host::run_on_threads(threads, [this](int thread) {
      try {
        take_pieces(thread == 0);
      } catch (...) {
        has_failed_ = true;
        throw;
      }
    });
    partials_.join(threads);
  }

 private:
  void take_pieces(bool reports) {
    Reducer reducer{partition_, partials_, program_};
    TileMachine machine{program_, arguments_, code_.data(), partition_, reducer};
    std::int64_t unreported = 0;
    if (reports) progress_.report();
    for (std::int64_t piece = 0;
         !has_failed_ && (piece = next_piece_++) < partition_.pieces.size();) {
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
