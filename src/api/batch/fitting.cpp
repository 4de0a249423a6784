// Runs a Levenberg-Marquardt iteration for each formula. A pass serves all that are not yet done.
#include <cuexpr/batch.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include "api/batch/state.hpp"
#include "backend/host/threads.hpp"
#include "fit/marquardt.hpp"
#include "fit/problem.hpp"

namespace cuexpr {
namespace batch {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t solvers_in_grain = 64;

DType least_precise(const Parsed& parsed, const Columns& columns) {
  const bool has_narrow = std::ranges::any_of(columns.arrays(), [](const auto& array) {
    return array.view->dtype() >= DType::Float16 && array.view->dtype() != DType::Float64;
  });
  return parsed.options.formula.dtype.value_or(has_narrow ? DType::Float32 : DType::Float64);
}

class Fits {
 public:
  Fits(const Parsed& parsed, const Programs& programs, std::vector<double> start,
       const fitting::Problem& problem, const FitOptions& options)
      : programs_(programs),
        parameters_(parsed.options.parameters.size()),
        values_(std::move(start)) {
    solvers_.reserve(parsed.size());
    std::vector<double> own;
    for (std::uint32_t formula = 0; formula < parsed.size(); ++formula) {
      own.clear();
      for (const std::uint32_t parameter : programs[formula].fitted) {
        own.push_back(values_[formula * parameters_ + parameter]);
      }
      solvers_.emplace_back(own, problem, options);
      active_.push_back(formula);
    }
  }

  [[nodiscard]] std::size_t active() const { return active_.size(); }

  /// Returns the formulas that it found bad.
  std::vector<BatchError> pass(const Columns& columns, const ResidentInputs& resident,
                               host::Progress& progress) {
    Loaded loaded = resident.load(
        programs_.launch_of(active_, columns.table().cells(), values_, resident.threads()));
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
    return std::move(loaded.launch.skipped);
  }

  [[nodiscard]] FitResult result(std::size_t formula) const {
    const FitResult own = solvers_[formula].result();
    const std::span line = std::span{values_}.subspan(formula * parameters_, parameters_);
    FitResult all{
        {line.begin(), line.end()},
        std::vector(parameters_, unknown),
        own.status == FitStatus::NotFinite ? std::numeric_limits<double>::infinity() : own.loss,
        own.status,
        own.iterations,
        own.missing_rows};
    const std::vector<std::uint32_t>& fitted = programs_[formula].fitted;
    for (std::size_t index = 0; index < fitted.size(); ++index) {
      all.values[fitted[index]] = own.values[index];
      all.standard_errors[fitted[index]] = own.standard_errors[index];
    }
    return all;
  }

 private:
  void take(std::uint32_t formula, std::span<const double> sums) {
    fitting::Marquardt& solver = solvers_[formula];
    solver.take(sums);
    if (solver.done()) return;
    const std::vector<std::uint32_t>& fitted = programs_[formula].fitted;
    for (std::size_t index = 0; index < fitted.size(); ++index) {
      values_[formula * parameters_ + fitted[index]] = solver.trial()[index];
    }
  }

  const Programs& programs_;
  std::size_t parameters_;
  std::vector<double> values_;  // a line for each formula, at which the next pass is made
  std::vector<fitting::Marquardt> solvers_;
  std::vector<std::uint32_t> active_;
};

}  // namespace
}  // namespace batch

BatchFit Batch::fit(const Inputs& inputs, const ArrayView& target, const ArrayView& start,
                    const FitOptions& fit_options, const CallOptions& options) const {
  fitting::check_options(fit_options);
  const batch::Parsed& parsed = state_->parsed();
  const fitting::ComparedRows rows{inputs, target, fit_options.weights, options};
  const batch::Columns columns{parsed, rows.inputs, &rows.comparison};
  const auto programs =
      state_->programs(batch::Goal::NormalEquations, columns.result_type(), columns, options);
  std::vector<double> values = batch::read_values(parsed, start, options);

  const batch::ResidentInputs resident{columns, *programs, fitting::usual_iterations, nullptr,
                                       options};
  const fitting::Problem problem = fitting::survey_problem(
      rows.target, rows.weights, columns.shape(), batch::least_precise(parsed, columns),
      columns.may_miss(), resident.side_options());
  batch::Fits fits{parsed, *programs, std::move(values), problem, fit_options};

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
    std::vector<BatchError> bad = fits.pass(columns, resident, progress);
    if (is_first) fit.skipped = std::move(bad);
  }
  fit.results.resize(size());
  host::share_out(
      size(), batch::solvers_in_grain, resident.threads(),
      [&](std::size_t formula, int /*thread*/) { fit.results[formula] = fits.result(formula); });
  return fit;
}

}  // namespace cuexpr
