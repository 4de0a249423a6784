// A line for each formula and a mark for each strategy, on a logarithmic axis.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report.hpp"

namespace compare {
namespace {

constexpr double width = 800;
constexpr double plot_left = 180;
constexpr double plot_right = width - 30;
constexpr double plot_top = 96;
constexpr double line_height = 28;

struct Style {
  std::string_view colour;
  std::string_view outline;
};

// By Strategy. The shapes differ too, for readers who cannot tell the colours apart.
constexpr std::array<Style, all_strategies.size()> styles{{
    {"#57606a", "M-1-5h2v10h-2z"},
    {"#009e73", "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z"},
    {"#56b4e9", "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z"},
    {"#0072b2", "M-4-4h8v8h-8z"},
    {"#e69f00", "M0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z"},
    {"#d55e00", "M0-5l5.5 9.5h-11z"},
    {"#8e5ea2", "M0 5l5.5-9.5h-11z"},
}};

/// Runs between powers of two, and covers every ratio.
class Axis {
 public:
  explicit Axis(std::span<const Comparison> comparisons) {
    for (const Comparison& comparison : comparisons) {
      for (const Timing& timing : comparison.timings) {
        const double exponent = std::log2(comparison.ratio(timing));
        lowest_ = std::min(lowest_, static_cast<int>(std::floor(exponent)));
        highest_ = std::max(highest_, static_cast<int>(std::ceil(exponent)));
      }
    }
  }

  [[nodiscard]] int lowest() const { return lowest_; }
  [[nodiscard]] int highest() const { return highest_; }
  [[nodiscard]] double x_of(double ratio) const {
    return plot_left +
           (plot_right - plot_left) * (std::log2(ratio) - lowest_) / (highest_ - lowest_);
  }

 private:
  int lowest_ = 0;
  int highest_ = 1;
};

std::string text(double x, double y, std::string_view words, std::string_view attributes = {}) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y + 4.5, attributes, words);
}

std::string mark(double x, double y, Strategy strategy) {
  const Style& style = styles[static_cast<std::size_t>(strategy)];
  return fmt::format("<path transform='translate({:.1f} {:.1f})' fill='{}' d='{}'/>\n", x, y,
                     style.colour, style.outline);
}

double y_of(std::size_t line) { return plot_top + (static_cast<double>(line) + 0.5) * line_height; }

/// Each strategy has its own height within a line, so that equal ratios don't hide each other.
double y_of(std::size_t line, Strategy strategy) {
  return y_of(line) + 3.2 * (static_cast<int>(strategy) - 3.5);
}

std::string grid(const Axis& axis, std::size_t lines) {
  std::string svg;
  for (std::size_t line = 0; line < lines; line += 2) {
    svg += fmt::format("<rect x='12' y='{}' width='{}' height='{}' fill='#f1f3f5'/>\n",
                       y_of(line) - line_height / 2, width - 24, line_height);
  }
  const double bottom = y_of(lines) - line_height / 2;
  for (int exponent = axis.lowest(); exponent <= axis.highest(); ++exponent) {
    const double ratio = std::exp2(exponent);
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='{}'/>\n", axis.x_of(ratio), plot_top,
                       bottom, exponent == 0 ? "#57606a" : "#d0d7de");
    svg += text(axis.x_of(ratio), bottom + 14, fmt::format("{:g}×", ratio), "text-anchor='middle'");
  }
  return svg;
}

}  // namespace

std::string chart_of(const Results& results) {
  const std::span comparisons{results.comparisons};
  const Strategy baseline = comparisons.front().baseline();
  const std::size_t mean_line = comparisons.size();
  const Axis axis{comparisons};
  const double height = y_of(mean_line) + 52;

  // The chart brings its own background, so it reads the same on a light or a dark page.
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='Helvetica, Arial, sans-serif' font-size='13' fill='#1f2328'>\n"
      "<rect width='{0}' height='{1}' rx='8' fill='#ffffff'/>\n",
      width, height);
  svg += text(20, 24, fmt::format("Time relative to {} (lower is better)", name_of(baseline)),
              "font-size='16' font-weight='bold'");
  svg += text(20, 46,
              fmt::format("{}, {} rows. The key gives each strategy's geometric mean.", results.gpu,
                          comparisons.front().rows),
              "fill='#57606a'");
  svg += grid(axis, mean_line + 1);

  for (std::size_t line = 0; line < comparisons.size(); ++line) {
    const Comparison& comparison = comparisons[line];
    svg += text(20, y_of(line), comparison.name);
    svg += text(120, y_of(line), cuexpr::name_of(comparison.dtype), "fill='#57606a'");
    for (const Timing& timing : std::span{comparison.timings}.subspan(1)) {
      svg +=
          mark(axis.x_of(comparison.ratio(timing)), y_of(line, timing.strategy), timing.strategy);
    }
  }

  svg += text(20, y_of(mean_line), "geometric mean", "font-weight='bold'");
  double key_x = 26;
  for (const Strategy strategy : all_strategies) {
    const std::optional<double> mean = mean_ratio(comparisons, strategy);
    if (!mean || strategy == baseline) continue;
    svg += mark(axis.x_of(*mean), y_of(mean_line, strategy), strategy);
    svg += mark(key_x, 76, strategy);
    const std::string label = fmt::format("{} {:.2f}×", name_of(strategy), *mean);
    svg += text(key_x + 12, 76, label);
    key_x += 32 + 6.2 * static_cast<double>(label.size());
  }
  return svg + "</svg>\n";
}

}  // namespace compare
