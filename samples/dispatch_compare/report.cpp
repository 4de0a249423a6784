#include "report.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "timing.hpp"

namespace compare {
namespace {

double gigabytes_a_second(std::size_t bytes, double milliseconds) {
  return static_cast<double>(bytes) / milliseconds / 1e6;
}

}  // namespace

std::optional<double> mean_ratio(std::span<const Comparison> comparisons, Strategy strategy) {
  std::vector<double> ratios;
  for (const Comparison& comparison : comparisons) {
    for (const Timing& timing : comparison.timings) {
      if (timing.strategy == strategy) ratios.push_back(comparison.ratio(timing));
    }
  }
  if (ratios.empty()) return std::nullopt;
  return suite::geometric_mean(ratios);
}

void print_comparison(const Comparison& comparison, bool first) {
  if (first) {
    fmt::print("\n{} rows. A ratio is a time over that of {}.\n", comparison.rows,
               name_of(comparison.baseline()));
    fmt::print("\n{:14} {:8} {:11} {:>9} {:>6} {:>7} {:>10} {:>9}", "formula", "type", "strategy",
               "ms", "GB/s", "ratio", "set-up ms", "registers");
  }
  fmt::print("\n");
  for (const Timing& timing : comparison.timings) {
    fmt::print("{:14} {:8} {:11} {:9.3f} {:6.0f} {:7.2f} {:10.3f} {:9}\n", comparison.name,
               cuexpr::name_of(comparison.dtype), name_of(timing.strategy), timing.milliseconds,
               gigabytes_a_second(comparison.bytes, timing.milliseconds), comparison.ratio(timing),
               timing.setup_milliseconds, timing.registers);
  }
  std::fflush(stdout);
}

void print_means(std::span<const Comparison> comparisons) {
  fmt::print("\nGeometric mean of the ratios\n");
  for (const Strategy strategy : all_strategies) {
    if (const auto mean = mean_ratio(comparisons, strategy)) {
      fmt::print("{:11} {:7.3f}\n", name_of(strategy), *mean);
    }
  }
}

void print_divergences(std::span<const Divergence> divergences) {
  fmt::print("\nDivergence: {} float32 rows, one a thread, each with its own formula.\n\n",
             divergences.front().rows);
  fmt::print("{:>8} {:9} {:>10} {:>12} {:>7} {:>9}\n", "formulas", "strategy", "sorted ms",
             "shuffled ms", "ratio", "registers");
  for (const Divergence& line : divergences) {
    fmt::print("{:8} {:9} {:10.3f} {:12.3f} {:7.2f} {:9}\n", line.formulas, name_of(line.strategy),
               line.sorted_milliseconds, line.shuffled_milliseconds,
               line.shuffled_milliseconds / line.sorted_milliseconds, line.registers);
  }
}

std::string csv_of(const Results& results) {
  std::string csv =
      "gpu,experiment,formula,formulas,order,type,rows,strategy,milliseconds,gigabytes_per_second,"
      "ratio,baseline,setup_milliseconds,registers\n";
  for (const Comparison& comparison : results.comparisons) {
    for (const Timing& timing : comparison.timings) {
      csv += fmt::format("\"{}\",strategies,{},1,,{},{},{},{:.4f},{:.1f},{:.3f},{},{:.3f},{}\n",
                         results.gpu, comparison.name, cuexpr::name_of(comparison.dtype),
                         comparison.rows, name_of(timing.strategy), timing.milliseconds,
                         gigabytes_a_second(comparison.bytes, timing.milliseconds),
                         comparison.ratio(timing), name_of(comparison.baseline()),
                         timing.setup_milliseconds, timing.registers);
    }
  }
  for (const Divergence& line : results.divergences) {
    const auto add = [&](std::string_view order, double milliseconds) {
      csv += fmt::format(
          "\"{}\",divergence,random,{},{},float32,{},{},{:.4f},{:.1f},{:.3f},sorted,,{}\n",
          results.gpu, line.formulas, order, line.rows, name_of(line.strategy), milliseconds,
          gigabytes_a_second(line.bytes, milliseconds), milliseconds / line.sorted_milliseconds,
          line.registers);
    };
    add("sorted", line.sorted_milliseconds);
    add("shuffled", line.shuffled_milliseconds);
  }
  return csv;
}

}  // namespace compare
