// A formula cut at its reductions, for front ends that hold their arrays in blocks.
//
// Each reduction is folded over every block, and the partial results are merged. What is left to
// finish is elementwise. All three steps are ordinary formulas, so they run on any device.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace cuexpr::plan {
class Cutter;
}

namespace cuexpr::detail {

struct CutReduction {
  std::string function;     ///< As the formula calls it.
  std::vector<int> axes{};  ///< As they were written. Empty for all.
  bool keepdims = false;
  bool needs_elements = false;  ///< Whether it is an error to fold an empty block.
  /// Whether its one part is an index along the axis, or into the flattened array.
  bool gives_position = false;
  /// The names under which later steps read its arrays, once all blocks are merged.
  std::vector<std::string> parts{};
};

class CutFormula {
 public:
  /// Of the arrays among `inputs` only the types matter, and every block must have those.
  CutFormula(const Formula& formula, const Inputs& inputs, const std::vector<std::string>& outputs);

  /// Those that the outputs need, each after those that it needs itself.
  [[nodiscard]] const std::vector<CutReduction>& reductions() const;

  /// Its assigned names are the arrays of one block's partial result. They have one shape, and the
  /// reduction's parts come first. It reads the block's inputs, and earlier reductions' parts.
  [[nodiscard]] Formula fold(std::size_t reduction) const;

  /// Makes one partial result of two that are neighbours, and assigns it to the same names. It
  /// reads the earlier by those names, the later with "later_" before them, and as `shift` what
  /// must be added to the later one's positions.
  [[nodiscard]] Formula merge(std::size_t reduction) const;

  /// Of two or more partial results in a row, each of `lengths` elements, how many to merge apart
  /// from the rest. Where the blocks' edges allow, this order gives the bits of an uncut call.
  static std::size_t split_for_merging(const std::vector<std::int64_t>& lengths);

  /// For inputs that are one block: it assigns every part, and needs no merging.
  [[nodiscard]] Formula fold_whole() const;

  /// The formula's own outputs, from the inputs and the parts. It has no reduction.
  [[nodiscard]] Formula finish() const;

 private:
  std::shared_ptr<const plan::Cutter> cutter_;
};

}  // namespace cuexpr::detail
