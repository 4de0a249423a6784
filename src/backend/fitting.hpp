// The solver of a fit as the host runs it, and what a back end is given to run many fits.
#pragma once

#include <cuexpr/detail/fit/marquardt.hpp>
#include <cuexpr/formula.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plan/formula_state.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::backend {

/// As detail::fit::FixedSize, for a number of parameters that is known only at run time.
struct AnySize {
  static constexpr int most = limits::parameters;
  template <class T, int>
  using Array = std::vector<T>;

  int count = 0;

  operator int() const { return count; }
};

using Solver = detail::fit::Marquardt<double, AnySize>;

/// One of the numbers that a solver gives to a pass.
struct SolverInput {
  enum class Kind : std::uint8_t { Trial, Basis, Caution };

  Kind kind{};
  int i = 0;
  int k = 0;

  [[nodiscard]] double in(const Solver& solver) const {
    if (kind == Kind::Caution) return solver.caution();
    return kind == Kind::Trial ? solver.trial(i) : solver.basis(i, k);
  }
};

/// Independent fits, whose arrays are all in one device's memory.
struct ManyFits {
  const detail::FormulaState& formula;
  /// The formula's outputs: what a solver takes, the same of a quick pass, and then its Totals.
  /// They are for each point, and summed along the first axis.
  std::span<const std::string> terms;
  std::span<const std::string> sums;
  const std::vector<SolverInput>& solver_inputs;
  detail::fit::Settings settings;
  int parameters = 0;
  std::int64_t points = 0;  ///< Of each fit.

  std::int64_t count = 0;
  /// The solver's come first, as numbers that mean nothing. An array, and its mask, has the shape
  /// (points, count), where either length may be 1.
  Inputs inputs{};
  /// For each parameter its start value, lower bound and upper bound: a number, or `count` doubles.
  std::vector<std::variant<double, const double*>> starts{};
  /// For each place of a Record in turn, `count` numbers in the type of the arithmetic.
  void* records = nullptr;
  Inputs tables{};  ///< Which all the fits share, and which may be anywhere.

  [[nodiscard]] Inputs with_tables(Inputs rows) const {
    rows.insert(rows.end(), tables.begin(), tables.end());
    return rows;
  }
};

}  // namespace cuexpr::backend
