// Reductions on the CPU.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/cpu/partition.hpp"
#include "backend/cpu/tile_folds.hpp"
#include "backend/host/partials.hpp"

namespace cuexpr::cpu {

/// Folds one thread's tiles, in the order that ops/folding.hpp lays down.
class Reducer {
 public:
  Reducer(const Partition& partition, const host::Partials& partials,
          const compiler::Program& program);

  void begin_piece(std::int64_t piece);
  /// The tile that ends a fold writes the piece's results.
  void add(std::size_t output, detail::TransferCall call, const void* cells, const Tile& tile);
  /// The tile has whole lines. `results` may be `cells`.
  void spread(detail::SpreadCall call, const void* cells, void* results,
              const compiler::Window& tile);

 private:
  using Cell = compiler::Cell;

  template <class Value>
  const Value* fold_tile(const FoldLoops<Value>& loops, bool is_narrow, const void* cells,
                         const compiler::Window& tile);
  template <class Key>
  void add_peaks(std::size_t output, bool is_narrow, const void* cells, const Tile& tile);
  /// Takes what a tile gave into the fold of its piece.
  template <class Value>
  void add_folded(std::size_t output, const Value* folded, const Tile& tile,
                  void (*join_runs)(const Value*, const Value*, Value*, std::int64_t));
  void write(std::size_t output, const Cell* results, const compiler::Window& kept);
  template <class Record>
  void write(std::size_t output, const Record* results, const compiler::Window& kept);

  const Partition& partition_;
  const host::Partials& partials_;
  int cell_bytes_;
  std::int64_t width_ = 0;  // the most results that a tile gives
  std::int64_t levels_ = 0;
  std::vector<compiler::Array> targets_;
  // For each output, a binary counter of tiles: level n holds the fold of 2^n that awaits its twin.
  // A record takes the room of all its outputs.
  std::unique_ptr<std::byte[]> waiting_;
  std::unique_ptr<std::byte[]> buffers_;  // room to fold a tile
  std::vector<Cell> member_;
};

}  // namespace cuexpr::cpu
