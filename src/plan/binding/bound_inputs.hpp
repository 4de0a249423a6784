// Matches the values that a caller gives to the names that formulas read. `evaluate`, a Batch and
// `fit` all take their inputs through this.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/lowering.hpp"
#include "plan/binding/given_arrays.hpp"
#include "plan/formula_state.hpp"
#include "plan/shapes.hpp"
#include "syntax/builtins.hpp"

namespace cuexpr::plan {

/// The cell that a load of the element at a host address gives.
inline compiler::Cell read_element(const void* address, compiler::Storage storage) {
  return detail::visit_storage(storage, [&](auto codec) {
    typename decltype(codec)::Element element{};
    std::memcpy(&element, address, sizeof element);
    return codec.decode(element);
  });
}

/// Numbered places for values. Each is absent, a scalar, or an array that the caller owns.
class InputTable {
 public:
  explicit InputTable(std::size_t places) : types_(places), cells_(places), arrays_(places) {}

  /// Adds absent places, up to this number.
  void grow_to(std::size_t places) {
    if (places <= types_.size()) return;
    types_.resize(places);
    cells_.resize(places);
    arrays_.resize(places);
  }

  /// Puts each input where `place_of(name)` says, and ignores one for which that gives nothing.
  /// Throws if one is given twice, or is out of range.
  template <class PlaceOf>
  void bind(const Inputs& inputs, const PlaceOf& place_of) {
    for (const Input& input : inputs) {
      if (const std::optional<std::uint32_t> place = place_of(input.name)) bind(*place, input);
      if (syntax::resembles_constant(input.name)) lookalikes_.push_back(input.name);
    }
  }
  /// A host array without axes becomes a scalar that keeps its type.
  void bind(std::uint32_t place, const ArrayView& array);
  /// Makes an array that has been bound a table. Its cell is its address, which whoever moves or
  /// packs it must replace.
  void make_table(std::uint32_t place, bool is_searched);
  /// Sets a place's type and its scalar's cell, and leaves its array as it is.
  void declare(std::uint32_t place, compiler::InputType type, compiler::Cell cell = 0);

  [[nodiscard]] const std::vector<compiler::InputType>& types() const { return types_; }
  /// A cell for each input that is a scalar.
  [[nodiscard]] const std::vector<compiler::Cell>& cells() const { return cells_; }
  /// Null unless the input has a value for each row.
  [[nodiscard]] const ArrayView* array(std::uint32_t place) const {
    return types_[place].kind == compiler::InputType::Kind::Table ? nullptr : arrays_[place];
  }
  /// Null unless it is a table.
  [[nodiscard]] const ArrayView* table(std::uint32_t place) const {
    return types_[place].kind == compiler::InputType::Kind::Table ? arrays_[place] : nullptr;
  }
  /// The inputs whose names differ only in case from a built-in constant's.
  [[nodiscard]] const std::vector<std::string>& lookalikes() const { return lookalikes_; }

 private:
  void bind(std::uint32_t place, const Input& input);

  std::vector<compiler::InputType> types_;
  std::vector<compiler::Cell> cells_;
  std::vector<const ArrayView*> arrays_;
  std::vector<std::string> lookalikes_;
};

/// A call's inputs, in the places of one formula's free names.
class BoundInputs : public InputTable {
 public:
  /// They are those of a LoweredCall. Also throws as `select_inputs` does.
  BoundInputs(const detail::FormulaState& formula, const Inputs& inputs,
              std::span<const compiler::OutputType> outputs);

  [[nodiscard]] std::string_view name(std::uint32_t name) const {
    return formula_.expression().names[name].name;
  }

  /// An input that is an array or a table, as errors name it.
  [[nodiscard]] GivenArray given(std::uint32_t place) const {
    const std::optional<std::uint32_t> owner = formula_.expression().names[place].mask_of;
    return {.name = formula_.expression().source_of(owner.value_or(place)).name,
            .view = array(place) != nullptr ? array(place) : table(place),
            .is_mask = owner.has_value()};
  }

  /// Throws if the shapes don't go together in these outputs.
  [[nodiscard]] TermShapes shapes_for(std::span<const compiler::OutputType> outputs) const;
  /// The same for one, and quick where all the arrays have one shape.
  [[nodiscard]] Shape shape_of(syntax::TermId term) const;

 private:
  void bind_masks(const Inputs& inputs);
  void complete_from(const detail::DeclaredInputs& declared);

  const detail::FormulaState& formula_;
};

}  // namespace cuexpr::plan
