// What a back end is given to run many programs over one table of rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/program.hpp"

namespace cuexpr::compiler {

/// How many of a batch's arrays can be pinned to slots that all its programs read.
inline constexpr int most_shared_slots = 12;

/// One formula of a batch, with the values of its scalars.
struct BatchProgram {
  const Program* program = nullptr;
  std::span<const std::uint32_t> columns;  ///< For each of its inputs.
  std::span<const Cell> uniforms;
  std::uint32_t first_output = 0;
};

/// An array with its rows side by side, or nothing for a scalar.
struct Column {
  std::uint64_t address = 0;
  int element_bytes = 0;
  int shared_slot = 0;
};

struct BatchArguments {
  std::vector<Column> columns;
  std::int64_t rows = 0;  ///< One or more.
  /// The entries' outputs follow one another from here: each is a line of rows, or else one sum,
  /// which is a double.
  std::uint64_t outputs = 0;
  std::int64_t output_pitch = sizeof(double);
  int output_bytes = sizeof(double);  ///< Of an element.
  bool sums = false;
};

}  // namespace cuexpr::compiler
