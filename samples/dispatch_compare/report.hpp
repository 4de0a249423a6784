// The results as tables, as CSV and as a chart.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "results.hpp"

namespace compare {

/// The geometric mean of a strategy's ratios, if it ran at all.
std::optional<double> mean_ratio(std::span<const Comparison> comparisons, Strategy strategy);

/// Prints lines of the first table, under its heading if they are the `first`.
void print_comparison(const Comparison& comparison, bool first);
void print_means(std::span<const Comparison> comparisons);
void print_divergences(std::span<const Divergence> divergences);

std::string csv_of(const Results& results);

/// An SVG chart of the comparisons, of which there must be some.
std::string chart_of(const Results& results);

}  // namespace compare
