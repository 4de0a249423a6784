// A fit's result, as text.
#pragma once

#include "cli/arrays/result_files.hpp"
#include "cli/commands.hpp"

#include <cuexpr/fit.hpp>

#include <string>

namespace cuexpr::cli {

/// Aligned for a terminal, and otherwise a table with a row for each parameter.
std::string fit_text(const StartValues& start, const FitResult& result, ResultFormat format,
                     const FitArguments& asked);

/// The cause and what to do about it, for a result that has not converged.
std::string why_not_converged(const StartValues& start, const FitResult& result,
                              const FitOptions& options);

}  // namespace cuexpr::cli
