// A parsed formula as the planner sees it, with its caches of programs and types.
#pragma once

#include <cuexpr/formula.hpp>
#include <cuexpr/options.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plan/rewrites/missing.hpp"
#include "plan/rewrites/neighbours.hpp"
#include "plan/shared_program.hpp"
#include "support/recent_cache.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::detail {

/// The inputs of the whole formula that a CutFormula's formula is a part of, by name. The part is
/// typed as the whole is, so it needs the types of inputs that it doesn't read.
struct DeclaredInputs {
  std::vector<compiler::InputType> types;
  std::vector<compiler::Cell> cells;  ///< Of the scalars.
};

struct UnshiftedState;

/// What the copies of a Formula share: the parsed text, and the programs compiled from it.
class FormulaState {
 public:
  FormulaState(std::string_view text, FormulaOptions options);
  /// An `expression` was read from `text`, and then added to.
  FormulaState(std::string_view text, FormulaOptions options,
               std::optional<syntax::Expression> expression, DeclaredInputs declared = {});

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const FormulaOptions& options() const { return options_; }
  [[nodiscard]] const syntax::Expression& expression() const { return expression_; }
  [[nodiscard]] compiler::Source source() const { return {text_, expression_, options_}; }
  /// Empty unless this is a part of another formula.
  [[nodiscard]] const DeclaredInputs& declared() const { return declared_; }

  /// Throws if there are none, or if a user has asked for more than the limit.
  void check_output_count(std::size_t count) const;

  /// The index of a free name, if the formula has it.
  [[nodiscard]] std::optional<std::uint32_t> find_name(std::string_view name) const;
  /// The term that an output of this name receives. Throws if there is none.
  [[nodiscard]] syntax::TermId find_output(std::string_view name) const;
  [[nodiscard]] std::vector<compiler::OutputType> find_outputs(
      std::span<const std::string> names) const;
  /// The free names that these outputs depend on, in order of first use.
  [[nodiscard]] std::vector<std::uint32_t> names_needed(
      std::span<const compiler::OutputType> outputs) const;

  [[nodiscard]] bool has_shifts() const { return has_shifts_; }
  [[nodiscard]] bool makes_complex() const { return makes_complex_; }

  // The rewritten formulas come from small caches. LoweredCall knows which of them a call needs.

  [[nodiscard]] std::shared_ptr<const UnshiftedState> unshifted(const plan::TermShapes& shapes,
                                                                const plan::Shifts& shifts) const;
  [[nodiscard]] std::shared_ptr<const FormulaState> split(
      const std::vector<bool>& complex_names) const;
  /// Its result tells whether a look-up outside a table of integers, among the terms up to `last`,
  /// affects the outputs.
  [[nodiscard]] std::shared_ptr<const FormulaState> checking_positions(
      const std::vector<compiler::OutputType>& outputs, syntax::TermId last) const;
  /// With flags for the missing values. Null if a call with these arrays needs none.
  [[nodiscard]] std::shared_ptr<const FormulaState> for_masks(const Inputs& inputs,
                                                              const Outputs& outputs) const;

  /// From a small cache, or compiled now.
  [[nodiscard]] std::shared_ptr<const plan::SharedProgram> program(
      const compiler::Signature& signature) const;

  /// From a cache like the programs'. The signature has no cuts.
  [[nodiscard]] std::shared_ptr<const compiler::FormulaTypes> types(
      const compiler::Signature& signature) const;

 private:
  [[nodiscard]] std::vector<std::uint32_t> walk_for_names(
      std::span<const compiler::OutputType> outputs) const;

  std::string text_;
  FormulaOptions options_;
  syntax::Expression expression_;
  DeclaredInputs declared_;
  std::vector<std::uint32_t> sorted_names_;
  std::vector<std::uint32_t> sorted_assignments_;
  std::vector<std::uint32_t> names_of_result_;
  bool names_missing_;
  bool has_shifts_;
  bool makes_complex_;

  support::RecentCache<compiler::Signature, const plan::SharedProgram> programs_;
  support::RecentCache<compiler::Signature, const compiler::FormulaTypes> types_;
  support::RecentCache<plan::MaskedNames, const FormulaState> flagged_{8};
  support::RecentCache<plan::Shifts, const UnshiftedState> unshifted_{16};
  support::RecentCache<std::vector<bool>, const FormulaState> split_{8};
  support::RecentCache<std::pair<std::vector<compiler::OutputType>, syntax::TermId>,
                       const FormulaState>
      checking_{4};
};

struct UnshiftedState {
  UnshiftedState(const FormulaState& whole, plan::Unshifted made)
      : formula(whole.text(), whole.options(), std::move(made.expression)),
        inputs(std::move(made.inputs)) {}

  FormulaState formula;
  std::vector<plan::MovedInput> inputs;
};

}  // namespace cuexpr::detail
