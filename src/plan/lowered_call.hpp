// Turns a call into one of real arrays that have no gaps and are read row for row, by the rewrites
// that it needs. Each gives a formula, and perhaps further inputs.
#pragma once

#include <cuexpr/formula.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plan/formula_state.hpp"

namespace cuexpr::plan {

/// It points to its arguments. What it makes stays where it is when it is moved.
class LoweredCall {
 public:
  /// How far to go. Each step includes those before it.
  enum class Until : std::uint8_t { Tables, Unshifted, Real };

  LoweredCall(const detail::FormulaState& formula, const Inputs& inputs,
              std::span<const std::string> outputs, Until until = Until::Real);
  LoweredCall(const detail::FormulaState& formula, const Inputs& inputs, const Outputs& outputs);

  /// It has the outputs under the same names.
  [[nodiscard]] const detail::FormulaState& formula() const { return *formula_; }
  /// It doesn't own the given formula, if that is the one.
  [[nodiscard]] const std::shared_ptr<const detail::FormulaState>& shared() const {
    return formula_;
  }
  [[nodiscard]] const Inputs& inputs() const { return *inputs_; }
  /// Those of the inputs that stand for shifts.
  [[nodiscard]] std::span<const MovedInput> moved() const;

 private:
  void add_tables();
  void remove_shifts(std::span<const std::string> outputs);
  void make_real(const Outputs& outputs);
  Inputs& own_inputs();

  std::shared_ptr<const detail::FormulaState> formula_;
  const Inputs* inputs_;
  std::shared_ptr<Inputs> own_inputs_;
  std::shared_ptr<const detail::UnshiftedState> unshifted_;
};

bool is_complex(const Input& input);

/// Leaves the real part in `input`, with any mask, and returns the imaginary one.
decltype(Input::value) take_imaginary_part(Input& input);

}  // namespace cuexpr::plan
