// Generates the source of a compiled kernel from a program's graph.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/cuda/device/tiling.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cuda::jit {

inline constexpr const char* kernel_name = "formula";
inline constexpr int block_size = 256;
inline constexpr int transposed_run = 32;

/// A program as CUDA C++. The text has none of the user's names or numbers, so formulas that differ
/// only in those share a kernel, and NVRTC cannot fold a literal differently from the hardware.
///
/// The kernel's one parameter is a run of 64-bit words: the number of rows, whether the arrays are
/// aligned, and then the values, or else the address of the values. With mapped arrays, there are
/// only the maps and the values, or else the address of both.
struct KernelSource {
  struct Word {
    compiler::Argument value;
    compiler::Argument high_half;  ///< If there is one, both are 32 bits wide.

    [[nodiscard]] compiler::Cell in(const compiler::Arguments& arguments) const {
      const compiler::Cell low = arguments.value_of(value);
      if (high_half.kind == compiler::Argument::Kind::None) return low;
      return (low & 0xffffffffU) | arguments.value_of(high_half) << 32U;
    }
  };

  /// The last two have the frames of those names in kernels/jit/.
  enum class Walk : std::uint8_t { Tiles, Transposed, Stencil };

  std::string text;
  std::vector<Word> values;
  std::vector<compiler::Argument> mapped;  ///< Every array, if the program has any that is.
  TileShape shape;  ///< A reduction leaves one partial result for each tile of this shape.
  Walk walk = Walk::Tiles;
  int threads = block_size;
  int shared_bytes = 0;  ///< Dynamic.
  std::size_t map_words = 0;

  [[nodiscard]] bool values_are_inline() const { return values.size() + map_words <= 500; }
};

KernelSource generate_source(const compiler::Program& program);

}  // namespace cuexpr::cuda::jit
