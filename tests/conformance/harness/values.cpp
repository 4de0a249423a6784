#include "conformance/harness/values.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cuexpr::conformance {
namespace {

std::vector<Number> float_edges(DType type) {
  const Number step = epsilon(type);
  const Number normal = smallest_normal(type);
  // clang-format off
  const std::vector<Number> magnitudes{
      0, normal * step, normal * (1 - step), normal, highest(type), infinity,
      0.5L - (step / 4), 0.5L, 1.5L, 2.5L, (1 / step) - 0.5L, (1 / step) + 1,  // rounding
      1 - (step / 2), 1, 1 + step, 2, 3, 0.2L, 1e-5L, std::numbers::pi_v<Number>, 20.25L,
      100, 720,                                                                // overflow of exp
      0x1p31L, 0x1p63L};                                                       // overflow of casts
  // clang-format on
  std::vector<Number> values{not_a_number, 0x1p31L - 0.5L, 0x1p64L, 0x1p64L * (1 - (step / 2))};
  for (const Number magnitude : magnitudes) values.insert(values.end(), {magnitude, -magnitude});
  for (Number& value : values) value = convert(type, value);
  return values;
}

std::vector<Number> integer_edges(DType type) {
  // clang-format off
  std::vector<Number> values{
      0, 1, -1, 2, -2, 3, -3, 7, -7, 10, 100,
      8, 31, 32, 33, 63, 64, 65, 256, -32, 0x1p32L + 1,                    // shift counts
      46341, 3037000500,                                                   // squares that overflow
      0x1p24L + 1, 0x1p53L + 1, -0x1p53L - 1, 0x1p60L + 0x1p36L + 1,       // rounding to a float
      0x1p31L, -0x1p31L - 1, 0x1p63L - 1, 0x1p63L,                         // overflow of casts
      lowest(type), lowest(type) + 1, highest(type) - 1, highest(type)};
  // clang-format on
  std::erase_if(values,
                [&](Number value) { return value < lowest(type) || value > highest(type); });
  return values;
}

Number ordinary_value(Random& random, DType type) {
  if (type == DType::Bool) return static_cast<Number>(random.below(2));
  if (is_float(type)) return convert(type, random.between(-3, 5));
  return static_cast<Number>(random.below(40)) - (kind_of(type) == Kind::Signed ? 15 : 0);
}

Number far_value(Random& random, DType type) {
  if (!is_float(type)) return wrap(type, random.bits());
  const int limit = format_of(type).max_exponent;
  const int exponent = static_cast<int>(random.between(-limit, limit));
  return convert(type, std::ldexp(random.between(-2, 2), exponent));
}

}  // namespace

std::vector<Number> edge_values(DType type) {
  std::vector<Number> distinct;
  for (const Number value : is_float(type) ? float_edges(type) : integer_edges(type)) {
    const auto is_value = [&](Number other) { return same(value, other); };
    if (std::ranges::none_of(distinct, is_value)) distinct.push_back(value);
  }
  return distinct;
}

std::vector<Number> random_values(Random& random, DType type, std::size_t count,
                                  double wild_share) {
  const std::vector<Number> edges = edge_values(type);
  std::vector<Number> values(count);
  for (Number& value : values) {
    if (!random.chance(wild_share)) {
      value = ordinary_value(random, type);
    } else {
      value = random.chance(0.5) ? random.pick(edges) : far_value(random, type);
    }
  }
  return values;
}

std::vector<Argument> combinations(std::vector<Argument> arrays) {
  std::size_t rows = 1;
  for (const Argument& array : arrays) rows *= array.values.size();
  std::size_t run_length = 1;
  for (Argument& array : arrays) {
    const std::vector<Number> choices = array.values;
    array.values.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      array.values[row] = choices[(row / run_length) % choices.size()];
    }
    run_length *= choices.size();
  }
  return arrays;
}

}  // namespace cuexpr::conformance
