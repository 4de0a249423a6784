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

std::string fit_preview(const StartValues& start, const FitResult& result) {
  std::size_t width = std::string_view{"parameter"}.size();
  for (const auto& [name, value] : start) width = std::max(width, name.size());
  std::string text =
      fmt::format("{:{}}  {:>16}  {:>14}\n", "parameter", width, "value", "standard error");
  for (std::size_t i = 0; i < start.size(); ++i) {
    text += fmt::format("{:{}}  {:>16.9g}  {:>14.4g}\n", start[i].first, width, result.values[i],
                        result.standard_errors[i]);
  }
  return text + fmt::format("\nmean squared residual {:.9g}; {} after {}\n", result.loss,
                            status_text(result.status), iterations_text(result.iterations));
}

}  // namespace

std::string fit_text(const StartValues& start, const FitResult& result, ResultFormat format) {
  if (format == ResultFormat::Preview) return fit_preview(start, result);
  const char delimiter = format == ResultFormat::Tsv || format == ResultFormat::Text ? '\t' : ',';
  std::string text;
  if (format != ResultFormat::Text) {
    text = fmt::format("parameter{0}value{0}standard_error{0}loss{0}status\n", delimiter);
  }
  for (std::size_t i = 0; i < start.size(); ++i) {
    text += fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}\n", delimiter,
                        io::heading_cell(start[i].first, delimiter), result.values[i],
                        result.standard_errors[i], result.loss, status_text(result.status));
  }
  return text;
}

std::string why_not_converged(const StartValues& start, const FitResult& result,
                              const FitOptions& options) {
  const auto with_hint = [](const std::string& cause, const std::string& hint) -> std::string {
    return Error{ErrorKind::Value, cause, hint}.what();
  };
  if (result.status == FitStatus::NotFinite) {
    return with_hint(fmt::format("{} is NaN or infinite at the start values",
                                 std::isfinite(result.loss) ? "a derivative" : "the loss"),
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
