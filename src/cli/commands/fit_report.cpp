#include "cli/commands/fit_report.hpp"

#include "cli/arrays/formats/text.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cuexpr::cli {
namespace {

const char* status_text(FitStatus status) {
  if (status == FitStatus::Converged) return "converged";
  return status == FitStatus::Singular ? "singular" : "not converged";
}

std::string iterations_text(int count) {
  return fmt::format("{} iteration{}", count, count == 1 ? "" : "s");
}

std::string fit_preview(const StartValues& start, const FitResult& result, FitLoss loss) {
  std::size_t width = std::string_view{"parameter"}.size();
  for (const auto& [name, value] : start) width = std::max(width, name.size());
  std::string text =
      fmt::format("{:{}}  {:>16}  {:>14}\n", "parameter", width, "value", "standard error");
  for (std::size_t i = 0; i < start.size(); ++i) {
    text += fmt::format("{:{}}  {:>16.9g}  {:>14.4g}{}\n", start[i].first, width, result.values[i],
                        result.standard_errors[i], result.at_bound[i] ? "  at a bound" : "");
  }
  return text + fmt::format(
                    "\nchi-square {:.9g} with {} degrees of freedom\nmean {} {:.9g}; {} after {}\n",
                    result.chi_square, result.degrees_of_freedom,
                    loss == FitLoss::Linear ? "squared residual" : "loss", result.loss,
                    status_text(result.status), iterations_text(result.iterations));
}

}  // namespace

std::string fit_text(const StartValues& start, const FitResult& result, ResultFormat format,
                     const FitArguments& asked) {
  if (format == ResultFormat::Preview) return fit_preview(start, result, asked.options.loss);
  const char delimiter = format == ResultFormat::Tsv || format == ResultFormat::Text ? '\t' : ',';
  std::string text;
  if (format != ResultFormat::Text) {
    text = fmt::format("parameter{0}value{0}standard_error{0}loss{0}status", delimiter);
    if (asked.has_details) {
      text += fmt::format("{0}chi_square{0}degrees_of_freedom{0}at_bound", delimiter);
      for (const auto& [name, value] : start)
        text += delimiter + io::heading_cell("covariance_" + name, delimiter);
    }
    text += '\n';
  }
  for (std::size_t i = 0; i < start.size(); ++i) {
    text += fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}", delimiter,
                        io::heading_cell(start[i].first, delimiter), result.values[i],
                        result.standard_errors[i], result.loss, status_text(result.status));
    if (asked.has_details) {
      const bool is_at_bound = result.at_bound[i];
      text +=
          fmt::format("{0}{1}{0}{2}{0}{3}", delimiter, result.chi_square, result.degrees_of_freedom,
                      io::cell_text({&is_at_bound, {}, Place::Host}, 0));
      for (std::size_t k = 0; k < start.size(); ++k)
        text += fmt::format("{}{}", delimiter, result.covariance[i * start.size() + k]);
    }
    text += '\n';
  }
  return text;
}

std::string why_not_converged(const StartValues& start, const FitResult& result,
                              const FitOptions& options) {
  const auto with_hint = [](const std::string& cause, const std::string& hint) -> std::string {
    return Error{ErrorKind::Value, cause, hint}.what();
  };
  if (result.status == FitStatus::NotFinite) {
    const std::string what = result.fault ? result.fault->what : "a sum over the rows";
    const std::string where =
        result.fault ? fmt::format(", in row {} of those fitted", result.fault->row + 1) : "";
    return with_hint(fmt::format("{} is NaN or infinite at the start values{}", what, where),
                     "try other start values, or leave out rows that are not finite");
  }
  if (result.status == FitStatus::Singular) {
    std::string names;
    for (std::size_t i = 0; i < start.size(); ++i) {
      if (std::isfinite(result.standard_errors[i])) continue;
      names += fmt::format("{}'{}'", names.empty() ? "" : ", ", start[i].first);
    }
    return with_hint("the fit is singular: the data don't determine " + names,
                     "fit fewer parameters, give more rows, or try other start values");
  }
  if (result.iterations == options.max_iterations) {
    return with_hint("the fit has not converged after " + iterations_text(result.iterations),
                     "raise --max-iterations, or try other start values");
  }
  return with_hint("the fit has not converged: no step lowers the loss, but this is no minimum",
                   "try other start values");
}

}  // namespace cuexpr::cli
