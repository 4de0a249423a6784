// The interpreter, for one thread. It runs the GPU's bytecode, but its accumulator and slots are
// pointers to rows, so a move copies nothing, and nor does the fetch of a contiguous array.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/cpu/bands.hpp"
#include "backend/cpu/loops.hpp"
#include "backend/cpu/partition.hpp"
#include "backend/cpu/prefetcher.hpp"
#include "backend/cpu/reducer.hpp"
#include "backend/host/streaming.hpp"
#include "backend/host/strided_runs.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cpu {

class TileMachine {
 public:
  /// `code` is the program's, linked. All must outlive the machine.
  TileMachine(const compiler::Program& program, const compiler::Arguments& arguments,
              const detail::Instruction* code, const Partition& partition, Reducer& reducer);
  TileMachine(const TileMachine&) = delete;
  TileMachine& operator=(const TileMachine&) = delete;
  ~TileMachine() { host::end_streaming(); }

  void run(const Tile& tile);

 private:
  struct alignas(host::cache_line_bytes) CacheLine {
    std::byte bytes[host::cache_line_bytes];
  };

  /// Where `next` would copy the accumulator to, if a result can be written straight there.
  [[nodiscard]] std::byte* output_stored_by(const detail::Instruction& next) const;
  void fetch();
  void run_other(const detail::Instruction& instruction, const detail::Handler& handler);
  void call_user(detail::UserCall call);
  void transfer(detail::Slot slot, detail::TransferCall call);
  void read(const host::StridedRuns& runs, detail::Storage storage, detail::Slot slot);
  void write(const std::byte* cells, detail::Storage storage, host::StridedRuns runs) const;
  [[nodiscard]] host::StridedRuns plain_runs(std::uint64_t address,
                                             std::int64_t element_bytes) const;

  [[nodiscard]] std::size_t tile_bytes() const { return std::size_t{rows_} * cell_bytes_; }
  /// Buffer 0 is the accumulator's own; then come the slots', and then the spills.
  std::byte* buffer(std::uint64_t number) {
    return reinterpret_cast<std::byte*>(scratch_.data()) + number * buffer_bytes_;
  }
  /// Points a slot at its own buffer, which is about to be written.
  std::byte* claim(detail::Slot slot) {
    slots_[slot] = buffer(slot);
    return buffer(slot);
  }

  const compiler::Program& program_;
  const compiler::Arguments& arguments_;
  const detail::Instruction* code_;
  Reducer& reducer_;
  const int cell_bytes_;
  const detail::Handler* handlers_;
  const LoopTable& loops_;
  const detail::Storage cell_storage_;
  const bool reads_in_place_;
  const bool streams_;
  const bool prefetches_;
  const std::size_t buffer_bytes_;
  std::vector<CacheLine> scratch_;

  Bands bands_;
  Prefetcher prefetcher_;
  Tile tile_;
  unsigned rows_ = 0;
  const std::byte* accumulator_ = nullptr;
  std::array<const std::byte*, compiler::most_slots + 1> slots_{};
};

}  // namespace cuexpr::cpu
