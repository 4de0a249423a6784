// Cuts a pass into pieces for threads or for staging, without changing the bits of its reductions.
#pragma once

#include <cstdint>

#include "compiler/arguments.hpp"

namespace cuexpr::plan {

/// A window cut into smaller ones. Along the folded index the cuts are at multiples of one power
/// of two, so the pieces' results can be joined in the order that ops/folding.hpp lays down.
class Pieces {
 public:
  Pieces(const compiler::Window& whole, compiler::Folding folding, std::int64_t most_rows);
  /// Each has at least one line, however long that is.
  static Pieces of_whole_lines(const compiler::Window& whole, std::int64_t most_rows);

  [[nodiscard]] std::int64_t size() const { return down_ * across_; }
  /// None is taller or wider than the first.
  compiler::Window operator[](std::int64_t piece) const;

  /// How many results each element of a reduction gets: 1 if the folded index is not cut.
  [[nodiscard]] std::int64_t parts() const;
  /// Which of those a piece gives.
  [[nodiscard]] std::int64_t part_of(std::int64_t piece) const;

 private:
  Pieces(const compiler::Window& whole, compiler::Folding folding, std::int64_t most_rows,
         std::int64_t columns);

  compiler::Window whole_;
  compiler::Folding folding_;
  std::int64_t lines_;
  std::int64_t columns_;
  std::int64_t down_;
  std::int64_t across_;
};

}  // namespace cuexpr::plan
