// Reads a transposed array in a fold of one line, which must go against its memory.
//
// A tile then has one element from each of many cache lines. So the array is packed a band of many
// tiles at a time, which uses those lines whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/cpu/partition.hpp"
#include "backend/host/strided_runs.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cpu {

/// One thread's bands.
class Bands {
 public:
  Bands(const compiler::Program& program, const compiler::Arguments& arguments,
        const Partition& partition);

  /// `array` is an index among the bytecode's mapped arrays.
  [[nodiscard]] bool holds(std::size_t array) const {
    return array < bands_.size() && bands_[array].array != nullptr;
  }
  /// Where the tile's rows lie side by side, until a tile of another band is asked for.
  host::StridedRuns runs_of(std::size_t array, const compiler::Window& tile);

 private:
  struct Band {
    const compiler::Array* array = nullptr;
    std::int64_t first_column = -1;
    std::vector<std::byte> elements{};
  };

  compiler::Window whole_;
  std::int64_t columns_ = 0;
  std::vector<Band> bands_;
};

}  // namespace cuexpr::cpu
