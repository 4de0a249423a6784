// A batch, compiled for one purpose and one set of types.
#pragma once

#include <cuexpr/batch.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "api/batch/columns.hpp"
#include "api/batch/parsed.hpp"
#include "backend/backend.hpp"
#include "compiler/batch_arguments.hpp"
#include "fit/terms.hpp"

namespace cuexpr::batch {

/// Flags are 1 where a value is missing. All after those are summed over the rows, and where some
/// may be missing, the sum of errors is followed by that of the weights.
enum class Goal : std::uint8_t {
  Values,
  ImaginaryValues,
  Flags,
  SquaredErrors,
  AbsoluteErrors,
  Fit
};

/// Everything about a call that changes the programs.
struct Purpose {
  Goal goal = Goal::Values;
  DType dtype{};  ///< Of the values that are stored, or that a target of integers is taken in.
  std::vector<compiler::InputType> types;
  std::vector<std::string> lookalikes{};  ///< Inputs that a built-in constant may be a slip for.
  bool may_miss = false;
  bool may_be_complex = false;
  fitting::Objective objective{};

  bool operator==(const Purpose&) const = default;
};

struct Compiled {
  compiler::Program program;
  std::vector<std::uint32_t> columns;
  std::vector<std::uint32_t> fitted;  ///< The parameters that a fit changes, in its solver's order.
  /// The inputs that the solver gives, each with its place among the program's.
  std::vector<std::pair<std::uint32_t, backend::SolverInput>> from_solver;
  bool is_complex = false;  ///< Whether the values are, of which it gives one part.
};

/// Programs that are ready to run.
struct BatchLaunch {
  std::vector<compiler::BatchProgram> entries;
  std::vector<compiler::Cell> uniforms;  ///< What those point into.
  std::size_t outputs = 0;
  std::vector<BatchError> skipped;
};

class Programs {
 public:
  /// `parsed` must outlive it.
  Programs(const Parsed& parsed, Purpose purpose, const Inputs& inputs, int threads);

  const Compiled& operator[](std::size_t formula) const { return compiled_[formula]; }

  [[nodiscard]] bool has_complex_values() const;

  /// An entry for each of `formulas`, given each column's cell and each formula's line of values,
  /// or for a fit its solver. One that these values make bad has one output, which is NaN.
  [[nodiscard]] BatchLaunch launch_of(std::span<const std::uint32_t> formulas,
                                      std::span<const compiler::Cell> cells,
                                      std::span<const double> values, int threads,
                                      std::span<const backend::Solver> solvers = {}) const;

  /// Of that many passes, without the copies.
  [[nodiscard]] backend::Workload workload(std::int64_t rows, int passes) const;

 private:
  [[nodiscard]] Compiled compile(syntax::Expression expression, std::string_view text,
                                 const Inputs& inputs) const;
  std::vector<syntax::TermId> add_sums(syntax::Expression& expression, std::string_view text,
                                       Compiled& compiled) const;
  void add_flags(syntax::Expression& expression, std::span<syntax::TermId> sums,
                 Compiled& compiled) const;
  void split_complex(syntax::Expression& expression, std::string_view text,
                     std::span<syntax::TermId> sums, Compiled& compiled) const;
  [[nodiscard]] bool is_given(std::uint32_t column) const;

  const Parsed& parsed_;
  Purpose purpose_;
  FormulaOptions options_;
  int shared_slots_ = 0;
  Compiled stand_in_;
  PerFormula<Compiled> compiled_;
  std::vector<BatchError> skipped_;
};

}  // namespace cuexpr::batch
