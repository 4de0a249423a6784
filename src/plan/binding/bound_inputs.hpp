#pragma once

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/lowering.hpp"
#include "plan/formula_state.hpp"
#include "plan/shapes.hpp"

namespace cuexpr::plan {

struct BoundInput {
  compiler::InputType type{};
  compiler::Cell cell = 0;           ///< Of a scalar.
  const ArrayView* array = nullptr;  ///< Null unless the input has a value for each row.
};

/// Throws if `bound` has a value already, or if this one is out of range.
void bind_input(const Input& input, BoundInput& bound);
BoundInput bind_array(const ArrayView& array);

/// A call's inputs, matched to the formula's free names and indexed as those are.
class BoundInputs {
 public:
  /// Throws as `select_inputs` does.
  BoundInputs(const detail::FormulaState& formula, const Inputs& inputs,
              std::span<const compiler::OutputType> outputs);

  [[nodiscard]] const std::vector<compiler::InputType>& types() const { return types_; }
  /// A cell for each input that is a scalar.
  [[nodiscard]] const std::vector<compiler::Cell>& cells() const { return cells_; }
  /// Null unless the input has a value for each row.
  [[nodiscard]] const ArrayView* array(std::uint32_t name) const { return arrays_[name]; }
  [[nodiscard]] std::string_view name(std::uint32_t name) const {
    return formula_.expression().names[name].name;
  }

  /// Throws if the shapes don't go together in these outputs.
  [[nodiscard]] TermShapes shapes_for(std::span<const compiler::OutputType> outputs) const;
  /// The same for one, and quick where all the arrays have one shape.
  [[nodiscard]] Shape shape_of(syntax::TermId term) const;

 private:
  void bind(std::uint32_t name, const Input& input);

  const detail::FormulaState& formula_;
  std::vector<compiler::InputType> types_;
  std::vector<compiler::Cell> cells_;
  std::vector<const ArrayView*> arrays_;
};

}  // namespace cuexpr::plan
