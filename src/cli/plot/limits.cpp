// Recognises poles among the samples of a plot, so that its scale can leave them out.
#include "cli/plot/limits.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace cuexpr::plot {
namespace {

/// The finite values, or an even sample of many, in order.
std::vector<double> sorted_sample(std::span<const double> values) {
  constexpr std::size_t most = 50'000;
  const std::size_t stride = values.size() / most + 1;
  std::vector<double> sample;
  for (std::size_t start = 0; start < values.size(); start += stride) {
    // A fixed stride could fall in step with a period, or with a map's rows.
    const std::size_t index = std::min(start + sample.size() * 7919 % stride, values.size() - 1);
    if (std::isfinite(values[index])) sample.push_back(values[index]);
  }
  std::sort(sample.begin(), sample.end());
  return sample;
}

/// Whether the function drops steeply beside its extreme. A true peak, well sampled, has a round
/// top.
bool is_sharp(std::span<const double> values, std::size_t row_length, std::size_t extreme,
              double median) {
  const auto drops = [&](std::size_t neighbour) {
    // An index before the start has wrapped around.
    return neighbour < values.size() &&
           (values[neighbour] - median) / (values[extreme] - median) < 0.6;
  };
  const std::size_t column = extreme % row_length;
  return (column > 0 && drops(extreme - 1)) || (column + 1 < row_length && drops(extreme + 1)) ||
         drops(extreme - row_length) || drops(extreme + row_length);
}

void cut_poles(Limits& limits, std::span<const double> values, std::size_t row_length) {
  const std::vector<double> sample = sorted_sample(values);
  if (sample.size() < 40) return;
  const auto quantile = [&sample](double share) {
    return sample[std::lround(share * static_cast<double>(sample.size() - 1))];
  };
  const double median = quantile(0.5);
  const double bulk = quantile(0.95) - quantile(0.05);
  const auto is_pole = [&](double extreme, double shoulder, double flank) {
    // A pole's flanks grow as a small power: faster than those of a lone spike, which doesn't
    // raise them at all, and slower than an exponential's.
    const double growth = (flank - median) / (shoulder - median);
    const auto index = std::find(values.begin(), values.end(), extreme) - values.begin();
    return std::abs(extreme - shoulder) > 2 * bulk && growth > 1.3 && growth < 16 &&
           is_sharp(values, row_length, index, median);
  };
  limits.cuts_low = is_pole(limits.low, quantile(0.05), quantile(0.02));
  limits.cuts_high = is_pole(limits.high, quantile(0.95), quantile(0.98));
  if (limits.cuts_low) limits.low = quantile(0.05) - bulk / 2;
  if (limits.cuts_high) limits.high = quantile(0.95) + bulk / 2;
}

}  // namespace

void Limits::include(const Limits& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
  cuts_low |= other.cuts_low;
  cuts_high |= other.cuts_high;
  is_integral &= other.is_integral;
}

Limits finite_limits(std::span<const double> values) {
  Limits limits;
  for (const double value : values) {
    if (std::isfinite(value))
      limits.include({value, value, false, false, value == std::trunc(value)});
  }
  return limits;
}

Limits readable_limits(std::span<const double> values, std::size_t row_length) {
  Limits limits = finite_limits(values);
  cut_poles(limits, values, row_length);
  return limits;
}

}  // namespace cuexpr::plot
