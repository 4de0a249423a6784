// What one call gives a program: its scalars, where its arrays are, and which rows to compute.
//
// The rows form a table of lines and columns. An index of either kind may stand for several of an
// array's axes, so any shape and strides fit. Without a reduction there is mostly just one line.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// Names one of a call's values.
struct Argument {
  enum class Kind : std::uint8_t { None, Uniform, Input, Output };

  Kind kind = Kind::None;
  std::uint32_t index = 0;
};

struct Axis {
  std::int64_t length = 1;
  std::int64_t stride = 0;  ///< In bytes.
  detail::Jump jump{};

  bool operator==(const Axis&) const = default;

  [[nodiscard]] bool jumps() const { return jump.bytes != 0; }
  [[nodiscard]] std::int64_t offset_of(std::int64_t digit) const {
    return digit * stride + (digit < jump.at ? 0 : jump.bytes);
  }
};

/// The digits of an index, the fastest first. The last takes whatever the others leave, so its
/// length is not looked at. With none, the index moves nothing. For a GPU, the last has no jump.
using Axes = std::vector<Axis>;

inline std::size_t inner_digits_of(const Axes& axes) { return axes.empty() ? 0 : axes.size() - 1; }

inline std::int64_t offset_along(const Axes& axes, std::int64_t index) {
  std::int64_t offset = 0;
  for (std::size_t digit = 0; digit + 1 < axes.size(); ++digit) {
    offset += axes[digit].offset_of(index % axes[digit].length);
    index /= axes[digit].length;
  }
  return axes.empty() ? 0 : offset + axes.back().offset_of(index);
}

struct Array {
  /// Of line 0, column 0, which may lie outside the memory when a Window doesn't start there.
  std::uint64_t address = 0;
  int element_bytes = 0;  ///< 0 for an input that is no array.
  bool on_host = false;
  Axes lines{};
  Axes columns{};

  bool operator==(const Array&) const = default;

  /// How many divisions it takes to find a row.
  [[nodiscard]] std::size_t inner_digits() const {
    return inner_digits_of(lines) + inner_digits_of(columns);
  }

  [[nodiscard]] std::uint64_t address_at(std::int64_t line, std::int64_t column) const {
    return address + offset_along(lines, line) + offset_along(columns, column);
  }
};

/// The index that a program's reductions run along. Either all its outputs are reductions, or none.
/// Such an output has no axes for that index, at most one for the other, and 8-byte elements.
enum class Folding : std::uint8_t { None, Columns, Lines };

/// A rectangle of the table. It is never empty.
struct Window {
  std::int64_t first_line = 0;
  std::int64_t lines = 1;
  std::int64_t first_column = 0;
  std::int64_t columns = 1;

  [[nodiscard]] std::int64_t rows() const { return lines * columns; }

  /// What is left when the folded index has come down to a few `parts`.
  [[nodiscard]] Window folded(Folding folding, std::int64_t parts = 1) const {
    if (folding == Folding::Lines) return {0, parts, first_column, columns};
    return folding == Folding::Columns ? Window{first_line, lines, 0, parts} : *this;
  }
};

/// An array that a program looks up in.
struct TableArgument {
  std::uint32_t uniform = 0;  ///< That has its address.
  std::size_t bytes = 0;
  bool on_host = false;
};

struct Arguments {
  std::vector<Cell> uniforms;  ///< One for each of the graph's uniform nodes.
  std::vector<Array> inputs;   ///< Indexed as the Signature's.
  std::vector<Array> outputs;
  Window window;
  Folding folding = Folding::None;
  /// In a fold of one line whose largest input runs the other way, how many columns apart its
  /// neighbours in memory are. Otherwise 0.
  std::int64_t period = 0;
  std::vector<TableArgument> tables{};

  [[nodiscard]] const Array& array(Argument argument) const {
    return (argument.kind == Argument::Kind::Input ? inputs : outputs)[argument.index];
  }

  Array& array(Argument argument) {
    return (argument.kind == Argument::Kind::Input ? inputs : outputs)[argument.index];
  }

  /// A uniform's cell, or the address of the window's first row in an array. An array that is not
  /// mapped has the window's rows side by side from there.
  [[nodiscard]] Cell value_of(Argument argument) const {
    if (argument.kind == Argument::Kind::Uniform) return uniforms[argument.index];
    return array(argument).address_at(window.first_line, window.first_column);
  }
};

}  // namespace cuexpr::compiler
