// Keeps the memory busy while the CPU's interpreter computes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/host/streaming.hpp"
#include "backend/host/strided_runs.hpp"

namespace cuexpr::cpu {

/// Asks for the next tile's inputs, a few cache lines at each instruction of this one. Otherwise
/// the memory is idle while a tile is computed. A wrong guess is harmless: a prefetch never faults.
class Prefetcher {
 public:
  void begin_tile() {
    lines_in_step_ = wanted_ / std::max(steps_, 1U) + 1;
    reads_ = steps_ = wanted_ = asked_ = 0;
  }

  /// Expects each read to move on by as much as it did since the last tile.
  void note_read(const host::StridedRuns& runs, std::int64_t element_bytes) {
    if (reads_ == last_addresses_.size()) return;
    const std::uint64_t step = runs.address - last_addresses_[reads_];
    last_addresses_[reads_++] = runs.address;
    const bool is_close =
        runs.inner.stride == element_bytes || runs.inner.stride == 2 * element_bytes;
    if (step == 0 || !is_close || runs.outer.count > most_runs) return;
    const std::int64_t run_bytes = runs.inner.count * runs.inner.stride;
    runs.for_each_run([&](std::uint64_t address, std::int64_t /*row*/) {
      const auto count = static_cast<unsigned>(std::min<std::size_t>(
          (run_bytes - 1) / host::cache_line_bytes + 1, lines_.size() - wanted_));
      for (unsigned line = 0; line < count; ++line) {
        lines_[wanted_ + line] =
            address + step + run_bytes - 1 - (count - 1 - line) * host::cache_line_bytes;
      }
      wanted_ += count;
    });
  }

  void step() {
    ++steps_;
    const unsigned end = std::min(asked_ + lines_in_step_, wanted_);
    for (unsigned line = asked_; line < end; ++line)
      __builtin_prefetch(host::memory_at(lines_[line]), 0, 2);
    asked_ = end;
  }

 private:
  static constexpr std::int64_t most_runs = 128;

  std::array<std::uint64_t, 16> last_addresses_{};
  std::array<std::uint64_t, 512> lines_;
  unsigned reads_ = 0;
  unsigned steps_ = 0;
  unsigned wanted_ = 0;
  unsigned asked_ = 0;
  unsigned lines_in_step_ = 0;
};

}  // namespace cuexpr::cpu
