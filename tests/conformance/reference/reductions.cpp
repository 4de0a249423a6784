#include "conformance/reference/reductions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "conformance/reference/pairwise.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

/// The values that go into one element of the result.
using Lane = std::vector<Number>;

bool is_nan(Number value) { return std::isnan(value); }
bool is_index(std::string_view name) { return name.starts_with("arg"); }
bool is_test(std::string_view name) { return name == "any" || name == "all"; }
bool is_total(std::string_view name) { return name.ends_with("sum") || name == "prod"; }

DType result_type(const Reduction& reduction, DType operand, std::optional<DType> dtype_option) {
  if (is_index(reduction.name)) return DType::Int64;
  if (is_test(reduction.name)) return DType::Bool;
  if (dtype_option) return *dtype_option;
  if (is_float(operand) || reduction.picks()) return widen(operand);
  if (!is_total(reduction.name)) return DType::Float64;
  return kind_of(operand) == Kind::Unsigned ? DType::UInt64 : DType::Int64;
}

double sum_of(const Lane& lane) {
  return pairwise_sum(lane.size(), [&](std::size_t at) { return static_cast<double>(lane[at]); });
}

Number mean_of(DType type, const Lane& lane, std::size_t count) {
  return convert(type, sum_of(lane) / static_cast<double>(count));
}

/// A float32 operation that is done in float64 and rounded again gives the same bits.
Number variance_of(DType type, Lane lane) {
  const auto mean = static_cast<double>(mean_of(type, lane, lane.size()));
  for (Number& value : lane) {
    const auto deviation = static_cast<double>(convert(type, static_cast<double>(value) - mean));
    value = convert(type, deviation * deviation);
  }
  return mean_of(type, lane, lane.size());
}

Number total_of(DType type, const Lane& lane, bool multiplies) {
  if (!is_float(type)) {
    std::uint64_t total = multiplies ? 1 : 0;
    for (const Number value : lane) {
      const auto bits = static_cast<std::uint64_t>(static_cast<Wide>(value));
      total = multiplies ? total * bits : total + bits;
    }
    return wrap(type, total);
  }
  if (!multiplies) return convert(type, sum_of(lane));
  const auto factor = [&](std::size_t at) { return static_cast<double>(lane[at]); };
  return lane.empty() ? 1 : convert(type, pairwise(0, lane.size(), factor, std::multiplies{}));
}

/// As for the elementwise `min` and `max`, -0 is below +0. For an index the two are equal.
Number pick_from(std::string_view name, Lane lane) {
  if (name.starts_with("nan")) std::erase_if(lane, is_nan);
  if (lane.empty()) return not_a_number;
  const auto precedes = [&](Number a, Number b) {
    return a < b || (!is_index(name) && a == b && std::signbit(a) && !std::signbit(b));
  };
  auto picked = std::ranges::find_if(lane, is_nan);
  if (picked == lane.end()) {
    picked = name.ends_with("min") ? std::ranges::min_element(lane, precedes)
                                   : std::ranges::max_element(lane, precedes);
  }
  return is_index(name) ? static_cast<Number>(picked - lane.begin()) : *picked;
}

Number reduce_lane(const Reduction& reduction, DType type, Lane lane) {
  const std::string_view name = reduction.name;
  if (reduction.picks()) return pick_from(name, std::move(lane));
  if (is_test(name)) {
    const auto zeros = std::ranges::count(lane, 0);
    return (name == "all" ? zeros == 0 : zeros < std::ssize(lane)) ? 1 : 0;
  }
  std::size_t count = lane.size();
  if (name.starts_with("nan")) {
    count -= std::ranges::count_if(lane, is_nan);
    std::ranges::replace_if(lane, is_nan, 0);
  }
  if (is_total(name)) return total_of(type, lane, name == "prod");
  if (name.ends_with("mean")) return mean_of(type, lane, count);
  const Number variance = variance_of(type, std::move(lane));
  return name == "var" ? variance : convert(type, std::sqrt(static_cast<double>(variance)));
}

/// For a lane of integers, of which the result is the sum, the product, an extreme or its index.
TrueInteger true_reduction(std::string_view name, const std::vector<TrueInteger>& lane) {
  if (is_total(name)) {
    TrueInteger total{name == "prod" ? 1 : 0};
    for (const TrueInteger& value : lane)
      total = true_result(name == "prod" ? "*" : "+", 2, {total, value});
    return total;
  }
  if (!std::ranges::all_of(lane, &TrueInteger::known)) return {.known = false};
  const auto picked = name.ends_with("min")
                          ? std::ranges::min_element(lane, {}, &TrueInteger::value)
                          : std::ranges::max_element(lane, {}, &TrueInteger::value);
  // Beyond 64 bits, extremes are told apart only as floats.
  if (std::abs(static_cast<Number>(picked->value)) >= 0x1p62L && picked->largest != 0)
    return {.known = false};
  return is_index(name) ? TrueInteger{picked - lane.begin()} : *picked;
}

/// The first axis that is reduced, and the one after the last.
std::pair<std::size_t, std::size_t> reduced_axes(std::optional<int> axis, const Shape& shape) {
  if (!axis) return {0, shape.size()};
  const std::size_t first = *axis < 0 ? *axis + std::ssize(shape) : *axis;
  return {first, first + 1};
}

}  // namespace

Shape Reduction::shape_from(Shape operand) const {
  const auto [first, last] = reduced_axes(axis, operand);
  const auto begin = operand.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = operand.begin() + static_cast<std::ptrdiff_t>(last);
  std::fill(begin, end, 1);
  if (!keepdims) operand.erase(begin, end);
  return operand;
}

Column reduce(const Reduction& reduction, Column operand, std::optional<DType> dtype_option) {
  const DType type = result_type(reduction, operand.type.dtype, dtype_option);
  if (!is_index(reduction.name)) {
    operand = convert(is_test(reduction.name) ? DType::Float64
                      : is_float(type)        ? type
                                              : widen(operand.type.dtype),
                      std::move(operand));
  }
  const bool is_of_integers = !is_float(operand.type.dtype) && type != DType::Bool;
  const auto [first, last] = reduced_axes(reduction.axis, operand.shape);
  const std::size_t length = count_of(std::span{operand.shape}.subspan(first, last - first));
  const std::size_t inner = count_of(std::span{operand.shape}.subspan(last));

  Column result{.type = {.dtype = type},
                .rows = {},
                .has_rows = operand.has_rows,
                .wide = true,
                .shape = reduction.shape_from(operand.shape)};
  result.rows.resize(count_of(result.shape));
  for (std::size_t row = 0; row < result.rows.size(); ++row) {
    Lane lane(length);
    std::vector<TrueInteger> integers;
    bool exact = true;
    for (std::size_t at = 0; at < length; ++at) {
      const std::size_t place = ((((row / inner) * length) + at) * inner) + (row % inner);
      const Range& value = operand.rows[place];
      if (is_of_integers) integers.push_back(operand.true_at(place));
      lane[at] = value.low;
      exact = exact && value.exact();
    }
    result.rows[row] =
        exact ? Range::exactly(reduce_lane(reduction, type, std::move(lane))) : Range::anything();
    if (!is_of_integers) continue;
    const TrueInteger whole = true_reduction(reduction.name, integers);
    if (is_index(reduction.name)) {
      result.rows[row] = whole.as(DType::Float64);
    } else {
      result.true_rows.push_back(whole);
    }
  }
  if (!is_index(reduction.name)) result.fault = operand.fault;
  if (reduction.picks() && !is_index(reduction.name)) result.unsigned_bits = operand.unsigned_bits;
  return result;
}

}  // namespace cuexpr::conformance
