// How each host array of a pass gets to the GPU, or back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/program.hpp"

namespace cuexpr::cuda {

struct ArrayCopy {
  enum class Way : std::uint8_t {
    Packed,  ///< A piece at a time, through a pinned buffer.
    Direct,  ///< A piece at a time, from or to memory that is itself pinned.
    Whole,   ///< A small input that is broadcast: once, beforehand.
  };

  compiler::Argument argument;
  Way way = Way::Packed;

  [[nodiscard]] bool is_input() const { return argument.kind == compiler::Argument::Kind::Input; }
};

struct CopyPlan {
  std::vector<ArrayCopy> arrays;  ///< The inputs come first.
  std::size_t whole_bytes = 0;
};

inline constexpr std::size_t staging_alignment = 16;

inline std::size_t padded(std::size_t bytes) {
  return (bytes + staging_alignment - 1) / staging_alignment * staging_alignment;
}

/// Calls nothing of CUDA, and so finds no Direct way. The Whole arrays take at most `room` bytes.
CopyPlan plan_copies(const compiler::Program& program, const compiler::Arguments& arguments,
                     std::size_t room);

/// Lets the arrays that a copy engine can reach where they are go Direct.
void find_pinned(CopyPlan& copies, const compiler::Arguments& arguments);

/// The elements of a broadcast array, each once, as one line.
compiler::Array distinct_elements(const compiler::Array& array);
std::int64_t distinct_count(const compiler::Array& array);
/// The same array, for those elements lying side by side at `address` on the device.
compiler::Array moved_to(compiler::Array array, std::uint64_t address);

}  // namespace cuexpr::cuda
