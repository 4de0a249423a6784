#include "conformance/reference/range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace cuexpr::conformance {
namespace {

Number step_towards(DType type, Number value, Number target) {
  if (type == DType::Float32) {
    return std::nextafter(static_cast<float>(value), static_cast<float>(target));
  }
  return std::nextafter(static_cast<double>(value), static_cast<double>(target));
}

/// Neither may hold a NaN unless both do.
Range hull(const Range& one, const Range& other) {
  const bool lower = other.low < one.low || (other.low == one.low && std::signbit(other.low));
  const bool higher = other.high > one.high || (other.high == one.high && std::signbit(one.high));
  return {.low = lower ? other.low : one.low, .high = higher ? other.high : one.high};
}

Range with_error(const Operation& operation, const Operands& operands, Number value,
                 MathsLibrary library) {
  const DType type = operands.type;
  const Number rounded = convert(type, value);
  if (std::isnan(value) || std::isinf(convert(type, value / 2))) return Range::exactly(rounded);

  const Ulps ulps = library == MathsLibrary::Glibc ? operation.glibc : operation.cuda;
  const int steps = type == DType::Float32 ? ulps.float32 : ulps.float64;
  const bool vanishes = convert(type, value * 16) == 0;
  const Range range = Range::around(type, rounded, vanishes ? 0 : steps);
  const Number slack = operation.slack != nullptr ? operation.slack(operands, value, library) : 0;
  if (slack == 0) return range;
  return convert(type, Range{.low = range.low - slack, .high = range.high + slack});
}

Range at_point(const Operation& operation, const Operands& operands, MathsLibrary library) {
  const Number value = operation.meaning(operands);
  if (operation.exact() || !is_float(operands.type)) return Range::exactly(value);
  return with_error(operation, operands, value, library);
}

/// A function that is monotonic in each argument has its extremes at the corners.
Range over_corners(const Operation& operation, DType type, const std::array<Range, 3>& arguments,
                   MathsLibrary library) {
  const auto ends = [](const Range& range) {
    return range.exact() ? std::vector{range.low} : std::vector{range.low, range.high};
  };
  std::optional<Range> result;
  for (const Number a : ends(arguments[0])) {
    for (const Number b : ends(arguments[1])) {
      for (const Number c : ends(arguments[2])) {
        const Range corner = at_point(operation, {type, a, b, c}, library);
        if (result && std::isnan(result->low) != std::isnan(corner.low)) return Range::anything();
        result = hull(result.value_or(corner), corner);
      }
    }
  }
  return result.value_or(Range::anything());
}

/// Over a short stretch without a pole, a smooth function is all but a parabola, which passes its
/// ends and middle by less than they differ.
Range over_stretch(const Operation& operation, DType type, const Range& stretch,
                   MathsLibrary library) {
  // The poles of lgamma are too slender for the samples to show.
  const bool holds_negative_integer = stretch.low < 0 && std::ceil(stretch.low) <= stretch.high;
  if (holds_negative_integer || stretch.high - stretch.low > 1e-3L) return Range::anything();
  Range result = at_point(operation, {type, stretch.low}, library);
  for (const Number x : {(stretch.low + stretch.high) / 2, stretch.high}) {
    const Range sample = at_point(operation, {type, x}, library);
    if (!std::isfinite(sample.low)) return Range::anything();
    result = hull(result, sample);
  }
  const Number spread = result.high - result.low;
  if (!std::isfinite(spread) || spread > 1e-2L * std::abs(result.low)) return Range::anything();
  return convert(type, Range{.low = result.low - (spread / 4), .high = result.high + (spread / 4)});
}

/// A remainder is monotonic only while the quotient's whole part stays the same.
bool remainder_may_jump(const Range& dividend, const Range& divisor) {
  const auto [least, most] =
      std::minmax({dividend.low / divisor.low, dividend.low / divisor.high,
                   dividend.high / divisor.low, dividend.high / divisor.high});
  return std::trunc(least) != std::trunc(most) || std::abs(most) > 1000;
}

bool reads_sign_of_nan(const Operation& operation, const std::array<Range, 3>& arguments) {
  return (std::isnan(arguments[0].low) && operation.name() == "signbit") ||
         (std::isnan(arguments[1].low) && operation.name() == "copysign");
}

}  // namespace

Range Range::around(DType type, Number value, int steps) {
  Range range = exactly(value);
  if (std::isnan(value)) return range;
  // An error in the last places never changes the sign.
  const bool negative = std::signbit(value);
  for (int step = 0; step < steps; ++step) {
    range.low = step_towards(type, range.low, negative ? -infinity : 0.0L);
    range.high = step_towards(type, range.high, negative ? -0.0L : infinity);
  }
  return range;
}

bool Range::allows(Number value) const {
  if (!known) return true;
  return exact() ? same(low, value) : low <= value && value <= high;
}

bool Range::sharp() const {
  return exact() ||
         (known && high - low <= std::max(1e-3L * std::abs(low), smallest_normal(DType::Float32)));
}

std::string to_text(DType type, const Range& range) {
  if (range.exact()) return to_text(type, range.low);
  return fmt::format("{} to {}", to_text(type, range.low), to_text(type, range.high));
}

Range convert(DType type, const Range& range) {
  return {.low = convert(type, range.low), .high = convert(type, range.high), .known = range.known};
}

Range apply(const Operation& operation, DType type, const std::array<Range, 3>& arguments,
            MathsLibrary library) {
  const auto& [a, b, c] = arguments;
  if (operation.rule == Rule::Where && a.exact()) return a.low != 0 ? b : c;
  if (reads_sign_of_nan(operation, arguments)) return Range::anything();
  if (a.exact() && b.exact() && c.exact()) {
    return at_point(operation, {type, a.low, b.low, c.low}, library);
  }
  const bool predictable = std::ranges::all_of(arguments, [&](const Range& range) {
    const bool of_one_sign = std::signbit(range.low) == std::signbit(range.high);
    return range.known && (of_one_sign || operation.course == Course::Steady);
  });
  if (!predictable || operation.course == Course::Erratic) return Range::anything();
  // A negative base depends on whether the exponent is whole, and 1 ** NaN is 1.
  if (operation.name() == "**" && ((std::signbit(a.low) && !b.exact()) || std::isnan(b.low))) {
    return Range::anything();
  }
  if (operation.name() == "fmod" && remainder_may_jump(a, b)) return Range::anything();
  if (operation.course == Course::Smooth) return over_stretch(operation, type, a, library);
  return over_corners(operation, type, arguments, library);
}

}  // namespace cuexpr::conformance
