// The lists that `cuexpr fit` takes: start values, bounds and axes.
#pragma once

#include "cli/bindings.hpp"

#include <cuexpr/fit.hpp>

#include <string>
#include <vector>

namespace cuexpr::cli {

/// Each is a number or, if `takes_files`, may be an array's file.
std::vector<Binding> parse_start(const std::vector<std::string>& lists, bool takes_files);

/// Adds each NAME=LOWER:UPPER, in which either number may be left out, to the options.
void parse_bounds(const std::vector<std::string>& lists, FitOptions& options);

std::vector<int> parse_axes(const std::string& list);

}  // namespace cuexpr::cli
