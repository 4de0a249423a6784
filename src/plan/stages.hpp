// Cuts a formula with reductions into the passes that must run before its outputs'.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/shapes.hpp"

namespace cuexpr::plan {

/// What one pass reads.
struct Reads {
  std::vector<std::uint32_t> names;
  std::vector<compiler::Cut> cuts{};  ///< In rising order.
};

/// What one pass computes for later ones: reductions of one shape along the same axes, or values
/// of one shape.
struct Stage {
  std::vector<compiler::Cut> cuts;
  const Shape* shape = nullptr;  ///< Of the rows that it runs over.
  bool reduces = false;
  AxisSet axes;
};

class Stages {
 public:
  /// Throws if there would be too many for the formula's size.
  Stages(const syntax::Expression& expression, const TermShapes& shapes,
         std::shared_ptr<const compiler::FormulaTypes> types,
         std::span<const compiler::OutputType> outputs);

  /// In the order in which they must run.
  [[nodiscard]] const std::vector<Stage>& all() const { return stages_; }

  [[nodiscard]] Reads reads_of(const Stage& stage) const;
  [[nodiscard]] Reads reads_of(std::span<const compiler::OutputType> outputs) const;

 private:
  void add_parts(syntax::TermId term, std::vector<compiler::Cut>& cuts) const;
  [[nodiscard]] Reads reach(std::vector<syntax::TermId> terms) const;

  const syntax::Expression& expression_;
  std::shared_ptr<const compiler::FormulaTypes> types_;
  std::vector<bool> is_cut_;
  std::vector<Stage> stages_;
};

/// Throws if compiling the expression this many times is beyond the limit.
void check_pass_count(const syntax::Expression& expression, std::size_t passes);

}  // namespace cuexpr::plan
