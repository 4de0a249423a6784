#include "conformance/reference/reductions.hpp"

#include <algorithm>
#include <bit>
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
  if (is_index(reduction.name) || reduction.name == "count") return DType::Int64;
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

struct Spread {
  double count = 0;
  double mean = 0;
  double squares = 0;
};

/// The language fixes each operation of this, and its order.
Spread spread_of(std::span<const Number> lane, bool skips_nan) {
  if (lane.empty() || (lane.size() == 1 && skips_nan && is_nan(lane[0]))) return {};
  if (lane.size() == 1) return {1, static_cast<double>(lane[0]), 0};
  const std::size_t front = std::bit_floor(lane.size() - 1);
  const Spread a = spread_of(lane.first(front), skips_nan);
  const Spread b = spread_of(lane.subspan(front), skips_nan);
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  const double share = b.count / (a.count + b.count);
  const double gap = b.mean - a.mean;
  return {a.count + b.count, a.mean + (gap * share),
          a.squares + b.squares + (gap * gap * (a.count * share))};
}

double variance_of(const Lane& lane, double ddof, bool skips_nan) {
  const Spread spread = spread_of(lane, skips_nan);
  if (!std::isfinite(spread.mean) || (skips_nan && spread.count <= ddof)) return std::nan("");
  return spread.squares / std::max(spread.count - ddof, 0.0);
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
  if (reduction.is_spread()) {
    const double variance = variance_of(lane, reduction.ddof, name.starts_with("nan"));
    return convert(type, name.ends_with("var") ? variance : std::sqrt(variance));
  }
  std::size_t count = lane.size();
  if (name == "count") return count - std::ranges::count_if(lane, is_nan);
  if (name.starts_with("nan")) {
    count -= std::ranges::count_if(lane, is_nan);
    std::ranges::replace_if(lane, is_nan, 0);
  }
  if (is_total(name)) return total_of(type, lane, name == "prod");
  return mean_of(type, lane, count);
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

/// The operand's rows, with those of each lane together.
std::vector<std::int64_t> rows_by_lane(const Reduction& reduction, const Shape& shape) {
  Shape order;
  Strides strides;
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (reduction.reduces(axis, shape.size()) != reduced) continue;
      order.push_back(shape[axis]);
      strides.push_back(static_cast<std::int64_t>(count_of(std::span{shape}.subspan(axis + 1))));
    }
  }
  return offsets_of(order, strides, 0);
}

}  // namespace

bool Reduction::reduces(std::size_t axis, std::size_t rank) const {
  return axes.empty() ||
         std::ranges::any_of(axes, [&](int each) { return (each + rank) % rank == axis; });
}

Shape Reduction::shape_from(const Shape& operand) const {
  Shape shape;
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    const bool is_reduced = reduces(axis, operand.size());
    if (keepdims || !is_reduced) shape.push_back(is_reduced ? 1 : operand[axis]);
  }
  return shape;
}

Column reduce(const Reduction& reduction, Column operand, std::optional<DType> dtype_option) {
  const DType type = result_type(reduction, operand.type.dtype, dtype_option);
  if (!is_index(reduction.name)) {
    operand = convert(is_test(reduction.name) || reduction.name == "count" ? DType::Float64
                      : is_float(type) ? type
                                       : widen(operand.type.dtype),
                      std::move(operand));
  }
  const bool is_of_integers = !is_float(operand.type.dtype) && type != DType::Bool;
  const std::vector<std::int64_t> places = rows_by_lane(reduction, operand.shape);

  Column result{.type = {.dtype = type},
                .rows = {},
                .has_rows = operand.has_rows,
                .wide = true,
                .shape = reduction.shape_from(operand.shape)};
  result.rows.resize(count_of(result.shape));
  for (std::size_t row = 0; row < result.rows.size(); ++row) {
    const std::size_t length = places.size() / result.rows.size();
    Lane lane(length);
    std::vector<TrueInteger> integers;
    bool exact = true;
    for (std::size_t at = 0; at < length; ++at) {
      const std::int64_t place = places[(row * length) + at];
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
