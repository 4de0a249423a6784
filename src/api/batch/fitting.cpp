// Runs a Levenberg-Marquardt iteration for each formula. A pass serves all that are not yet done.
#include <cuexpr/batch.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include "api/batch/state.hpp"
#include "backend/host/threads.hpp"
#include "fit/problem.hpp"
#include "fit/solving.hpp"

namespace cuexpr {
namespace batch {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t solvers_in_grain = 64;

class Fits {
 public:
  /// Without `totals`, each formula's come with its sums.
  Fits(const Parsed& parsed, const Programs& programs, std::vector<double> start,
       const std::optional<detail::fit::Totals<double>>& totals, const FitOptions& options)
      : programs_(programs),
        parameters_(parsed.options.parameters.size()),
        start_(std::move(start)),
        has_own_totals_(!totals) {
    const detail::fit::Settings settings =
        fitting::settings_of(options, options_for_fitting(parsed.options.formula).dtype.value());
    solvers_.reserve(parsed.size());
    for (std::uint32_t formula = 0; formula < parsed.size(); ++formula) {
      const std::vector<std::uint32_t>& fitted = programs[formula].fitted;
      backend::Solver& solver =
          solvers_.emplace_back(backend::AnySize{static_cast<int>(fitted.size())}, settings);
      int index = 0;
      for (const std::uint32_t parameter : fitted) {
        fitting::Start{parsed.options.parameters[parameter],
                       start_[formula * parameters_ + parameter], options}
            .give_to(solver, index++);
      }
      if (totals) solver.take_totals(*totals);
      active_.push_back(formula);
    }
  }

  [[nodiscard]] std::size_t active() const { return active_.size(); }

  /// Returns the formulas that it found bad.
  std::vector<BatchError> pass(const ResidentInputs& resident, host::Progress& progress) {
    Loaded loaded = resident.load(
        programs_.launch_of(active_, resident.cells(), {}, resident.threads(), solvers_));
    std::vector<double> sums(loaded.launch.outputs);
    backend::copy_array(resident.sum(loaded, progress).view(), sums, resident.side_options());
    host::share_out(
        active(), solvers_in_grain, resident.threads(), [&](std::size_t index, int /*thread*/) {
          const compiler::BatchProgram& entry = loaded.launch.entries[index];
          const std::size_t count = programs_[active_[index]].program.typed.results.size();
          if (entry.program == &programs_[active_[index]].program) {
            take(active_[index], {&sums[entry.first_output], count});
          } else {
            take(active_[index], std::vector(count, unknown));
          }
        });
    std::erase_if(active_, [this](std::uint32_t formula) { return solvers_[formula].done(); });
    is_first_pass_ = false;
    return std::move(loaded.launch.skipped);
  }

  [[nodiscard]] FitResult result(std::size_t formula) const {
    const std::vector<std::uint32_t>& fitted = programs_[formula].fitted;
    const FitResult own = fitting::result_of(solvers_[formula], static_cast<int>(fitted.size()));
    const std::span line = std::span{start_}.subspan(formula * parameters_, parameters_);
    FitResult all = own;
    all.values.assign(line.begin(), line.end());
    all.standard_errors.assign(parameters_, unknown);
    all.covariance.assign(parameters_ * parameters_, unknown);
    all.at_bound.assign(parameters_, false);
    if (own.status == FitStatus::NotFinite)
      all.loss = all.chi_square = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < fitted.size(); ++i) {
      all.values[fitted[i]] = own.values[i];
      all.standard_errors[fitted[i]] = own.standard_errors[i];
      all.at_bound[fitted[i]] = own.at_bound[i];
      for (std::size_t k = 0; k < fitted.size(); ++k)
        all.covariance[fitted[i] * parameters_ + fitted[k]] = own.covariance[i * fitted.size() + k];
    }
    return all;
  }

 private:
  void take(std::uint32_t formula, std::span<const double> sums) {
    backend::Solver& solver = solvers_[formula];
    if (has_own_totals_ && is_first_pass_) {
      const std::span totals = sums.last(detail::fit::total_count);
      solver.take_totals({totals[0], totals[1], totals[2], totals[3]});
    }
    solver.take(sums.data());
  }

  const Programs& programs_;
  std::size_t parameters_;
  std::vector<double> start_;  // a line for each formula
  bool has_own_totals_;
  bool is_first_pass_ = true;
  std::vector<backend::Solver> solvers_;
  std::vector<std::uint32_t> active_;
};

}  // namespace
}  // namespace batch

BatchFit Batch::fit(const Inputs& inputs, const ArrayView& target, const ArrayView& start,
                    const FitOptions& fit_options, const CallOptions& options) const {
  fitting::check_options(fit_options, this->options().parameters);
  fitting::ComparedRows rows{inputs, target, fit_options.weights, options, fit_options.sigma};
  rows.apply_sigma(options);
  const batch::Call call{state_, rows.inputs};
  const batch::Parsed& parsed = call.state->parsed();
  const batch::Columns columns{parsed, call.inputs, &rows.comparison};
  rows.check_values(fit_options.loss, options);
  const auto programs = call.state->programs(batch::Goal::Fit, DType::Float64, columns, options,
                                             fitting::objective_of(fit_options));
  std::vector<double> values = batch::read_values(parsed, start, options);

  const batch::ResidentInputs resident{columns, *programs, fitting::usual_iterations, nullptr,
                                       options};
  std::optional<detail::fit::Totals<double>> totals;
  if (!columns.may_miss())
    totals = fitting::totals_of(rows.comparison, columns.shape(), fit_options.loss,
                                resident.side_options());
  batch::Fits fits{parsed, *programs, std::move(values), totals, fit_options};

  // How many passes there will be is unknown, so the caller hears of the formulas that are done.
  CallOptions telling;
  if (options.progress) {
    telling.progress = [&](double /*of_rows*/) {
      return options.progress(1 - static_cast<double>(fits.active()) / static_cast<double>(size()));
    };
  }
  host::Progress progress{telling, 0};
  BatchFit fit;
  fit.device = resident.device();
  for (bool is_first = true; fits.active() > 0; is_first = false) {
    progress.report();
    std::vector<BatchError> bad = fits.pass(resident, progress);
    if (is_first) fit.skipped = std::move(bad);
  }
  fit.results.resize(size());
  host::share_out(
      size(), batch::solvers_in_grain, resident.threads(),
      [&](std::size_t formula, int /*thread*/) { fit.results[formula] = fits.result(formula); });
  return fit;
}

}  // namespace cuexpr
