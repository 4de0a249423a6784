// Chooses round numbers for the ticks of an axis, and writes their labels.
#include "cli/plot/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cuexpr::plot {
namespace {

int decade_of(long double value) {
  return static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9L));
}

long double round_step(long double length) {
  constexpr int most_intervals = 9;
  const long double least = length / most_intervals;
  const long double power = std::pow(10.0L, decade_of(least));
  for (const int factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

/// "-1.50e-07" becomes "−1.5e−7", with true minus signs.
std::string typeset(std::string number) {
  if (const std::size_t mark = number.find('e'); mark != std::string::npos) {
    std::string digits = number.substr(0, mark);
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.ends_with('.')) digits.pop_back();
    number = fmt::format("{}e{}", digits, std::stoi(number.substr(mark + 1)));
  }
  for (std::size_t at = number.find('-'); at != std::string::npos; at = number.find('-')) {
    number.replace(at, 1, "−");
  }
  return number;
}

std::string tick_label(long double value, long double step, long double largest) {
  if (decade_of(largest) >= -3 && decade_of(largest) < 6) {
    return typeset(fmt::format("{:.{}f}", value, std::max(0, -decade_of(step))));
  }
  if (value == 0) return "0";
  return typeset(fmt::format("{:.{}e}", value, std::max(0, decade_of(value) - decade_of(step))));
}

}  // namespace

Axis::Axis(std::string name, long double start, long double stop)
    : name_(std::move(name)), start_(start), stop_(stop) {
  if (start != stop) return;
  const long double margin = start == 0 ? 1 : std::abs(start) / 10;
  start_ -= margin;
  stop_ += margin;
}

Axis Axis::padded(double share) const {
  Axis longer = *this;
  longer.start_ -= share * (stop_ - start_);
  longer.stop_ += share * (stop_ - start_);
  return longer;
}

long double Axis::length() const { return std::abs(stop_ - start_); }

long double Axis::origin() const {
  const long double middle = (start_ + stop_) / 2;
  if (std::abs(middle) < 1e4L * length()) return 0;
  const long double unit = std::pow(10.0L, decade_of(length()) + 1);
  // As a double, so that the caption can give it in full.
  constexpr long double largest = std::numeric_limits<double>::max();
  return static_cast<double>(std::clamp(std::round(middle / unit) * unit, -largest, largest));
}

std::vector<Tick> Axis::ticks() const {
  const long double from = start_ - origin();
  const long double to = stop_ - origin();
  const long double step = std::max(round_step(length()), is_integral_ ? 1.0L : 0.0L);
  const long double largest = std::max(std::abs(from), std::abs(to));
  // An end such as 0.9999 is within a pixel of its tick.
  constexpr long double slack = 3e-3L;
  const long long first = std::llround(std::ceil(std::min(from, to) / step - slack));
  const long long last = std::llround(std::floor(std::max(from, to) / step + slack));
  std::vector<Tick> ticks;
  for (long long index = first; index <= last; ++index) {
    const long double value = index * step;
    ticks.push_back(
        {static_cast<double>((value - from) / (to - from)), tick_label(value, step, largest)});
  }
  return ticks;
}

std::string Axis::caption() const {
  const auto offset = static_cast<double>(origin());
  if (offset == 0) return name_;
  return fmt::format("{} {} {}", name_.empty() ? "value" : name_, offset > 0 ? "−" : "+",
                     typeset(fmt::format("{}", std::abs(offset))));
}

}  // namespace cuexpr::plot
