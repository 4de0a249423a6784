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

  /// The formula that a call with these arrays runs: this one, which the result then doesn't own,
  /// or one with flags for the missing values.
  [[nodiscard]] std::shared_ptr<const FormulaState> for_masks(const Inputs& inputs,
                                                              const Outputs& outputs = {}) const;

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

  support::RecentCache<compiler::Signature, const plan::SharedProgram> programs_;
  support::RecentCache<compiler::Signature, const compiler::FormulaTypes> types_;
  support::RecentCache<plan::MaskedNames, const FormulaState> flagged_{8};
};

}  // namespace cuexpr::detail
