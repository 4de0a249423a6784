#include "conformance/harness/array_generator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "conformance/harness/values.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

/// A prime, so that repeated values never line up with an axis or a tile.
constexpr std::size_t period = 4099;

std::int64_t random_length(Random& random) {
  constexpr std::array<std::size_t, 6> tiles{32, 64, 128, 256, 512, 2048};
  if (random.chance(0.45)) return static_cast<std::int64_t>(1 + random.below(5));
  if (random.chance(0.2)) return static_cast<std::int64_t>(6 + random.below(200));
  std::size_t length = random.pick(tiles);
  if (random.chance(0.3)) length *= 2 + random.below(random.chance(0.7) ? 4 : 100);
  return static_cast<std::int64_t>(length + random.below(3) - 1);
}

/// `shape`, or one that broadcasts to it.
Shape narrowed(Random& random, Shape shape) {
  if (random.chance(0.45)) return shape;
  for (std::int64_t& length : shape) length = random.chance(0.35) ? 1 : length;
  while (!shape.empty() && random.chance(0.25)) shape.erase(shape.begin());
  return shape;
}

void add_random_input(ArrayJob& job, const std::string& name, DType type, const Shape& shape,
                      double wild_share) {
  const std::size_t count = std::min(count_of(shape), period);
  job.add_input(name, type, shape, random_values(job.random(), type, count, wild_share));
}

Reduction random_reduction(Random& random, const Shape& shape) {
  Reduction reduction{.name = random.chance(0.3) ? "sum" : random.pick(reduction_names)};
  if (reduction.picks() && count_of(shape) == 0) reduction.name = "sum";
  if (random.chance(0.75)) reduction.axes = random_axes(random, shape);
  if (reduction.is_index() && reduction.axes.size() > 1) reduction.axes.resize(1);
  if (reduction.is_spread() && random.chance(0.5)) reduction.ddof = random.chance(0.8) ? 1 : 2.5;
  reduction.keepdims = random.chance(0.5);
  return reduction;
}

struct Value {
  std::string text;
  Shape shape;
};

/// `value` combined with one of `others`, or as it is.
Value combined(Random& random, Value value, const std::vector<Value>& others) {
  constexpr std::array<std::string_view, 9> joins{"+", "-", "-", "*", "*", "/", "<", "max", "fmin"};
  const Value& other = random.pick(others);
  const std::optional<Shape> shape = broadcast(value.shape, other.shape);
  // Dropped axes can make shapes broadcast to an outer product.
  if (!shape || count_of(*shape) > 4 * count_of(others.front().shape) || random.chance(0.2)) {
    return value;
  }
  return {write_call(random.pick(joins), {value.text, other.text}), *shape};
}

}  // namespace

Shape random_shape(Random& random, std::size_t least, std::size_t most) {
  while (true) {
    if (least == 0 && random.chance(0.01)) return {};
    Shape shape(1 + random.below(random.chance(0.8) ? 3 : 6));
    for (std::int64_t& length : shape) length = random_length(random);
    double count = 1;
    for (const std::int64_t length : shape) count *= static_cast<double>(length);
    if (count < static_cast<double>(least) || count > static_cast<double>(most)) continue;
    if (least == 0 && random.chance(0.04)) shape[random.below(shape.size())] = 0;
    return shape;
  }
}

Axes random_axes(Random& random, const Shape& shape) {
  const auto rank = static_cast<int>(shape.size());
  const double share_of_others = random.chance(0.7) ? 0 : 0.5;
  const int first = rank > 0 ? static_cast<int>(random.below(rank)) : 0;
  Axes axes;
  for (int step = 0; step < rank; ++step) {
    if (step == 0 || random.chance(share_of_others))
      axes.push_back(((first + step) % rank) - (random.chance(0.5) ? rank : 0));
  }
  return axes;
}

std::string to_text(const Reduction& reduction, const std::string& operand) {
  std::string text = fmt::format("{}({}", reduction.name, operand);
  if (!reduction.axes.empty()) text += fmt::format(", axis=({})", fmt::join(reduction.axes, ", "));
  if (reduction.keepdims) text += ", keepdims=true";
  if (reduction.ddof != 0) text += fmt::format(", ddof={}", reduction.ddof);
  return text + ")";
}

void fill_from(ArrayJob& job, const Job& flat, const Shape& shape, double wild_share) {
  job.formula = flat.formula;
  job.options = flat.options;
  for (const Argument& input : flat.inputs) {
    if (input.type.weak()) {
      job.scalars.push_back(input);
    } else if (!input.has_rows) {
      job.add_input(input.name, input.type.dtype, {}, input.values);
    } else {
      const bool first = &input == flat.inputs.data();
      add_random_input(job, input.name, input.type.dtype,
                       first ? shape : narrowed(job.random(), shape), wild_share);
    }
  }
}

void fill_with_outputs_from(ArrayJob& job, const Job& flat, const Shape& shape, double wild_share) {
  fill_from(job, flat, shape, wild_share);
  for (const Request& output : flat.outputs) {
    const bool stretched = job.random().chance(0.7);
    job.add_output(output.name, {}, stretched ? std::optional{shape} : std::nullopt);
  }
}

void fill_with_reductions(ArrayJob& job, const Shape& shape) {
  Random& random = job.random();
  if (random.chance(0.15)) job.options.dtype = random.chance(0.5) ? DType::Float32 : DType::Float64;
  // About one in an array, since a NaN or an infinity hides everything that is added to it.
  const double wild_share = random.chance(0.3) ? 1 / (1.0 + std::min(count_of(shape), period)) : 0;
  const bool all_float32 = random.chance(0.3);

  std::vector<Value> values;
  for (std::size_t count = 1 + random.below(3); count > 0; --count) {
    values.push_back({fmt::format("x{}", count), values.empty() ? shape : narrowed(random, shape)});
    const DType type = all_float32 ? DType::Float32 : random.pick(all_types);
    add_random_input(job, values.back().text, type, values.back().shape, wild_share);
  }
  for (std::size_t count = 1 + random.below(3); count > 0; --count) {
    Value value = combined(random, random.chance(0.6) ? values[0] : random.pick(values), values);
    do {
      const Reduction reduction = random_reduction(random, value.shape);
      value = {to_text(reduction, value.text), reduction.shape_from(value.shape)};
      if (random.chance(0.5)) value = combined(random, value, values);
    } while (random.chance(0.3));
    const std::string name = fmt::format("r{}", count);
    job.formula += fmt::format("{} = {}\n", name, value.text);
    values.push_back({name, value.shape});
    if (count == 1 || random.chance(0.7)) job.add_output(name);
  }
}

void fill_with_overlaps(ArrayJob& job, const Shape& shape, bool reduces) {
  using enum DType;
  constexpr std::array types{Int8, Int16, Int32, Int64, Float16, Float32, Float32, Float64};
  Random& random = job.random();
  const DType type = random.pick(types);
  const auto size = static_cast<std::int64_t>(size_of(type));

  Shape second_shape = shape;
  job.formula = "p = x - 3*w + y; q = z*y - x";
  if (reduces) {
    Reduction reduction = random_reduction(random, shape);
    reduction = {.name = "sum", .axes = reduction.axes, .keepdims = reduction.keepdims};
    second_shape = reduction.shape_from(shape);
    job.formula =
        fmt::format("q = {}; p = x - 3*w + max(z - x); p = p + {}", to_text(reduction, "z*y - x"),
                    to_text({.name = "min", .axes = reduction.axes, .keepdims = true}, "x"));
  }
  const auto share = [&](const char* output, const Shape& output_shape, const char* input,
                         const char* other_input) {
    Layout read = random_layout(random, type, shape, {});
    Layout written = random_layout(random, type, output_shape, {});
    if (output_shape == shape && random.chance(0.5)) written = read;
    if (random.chance(0.6)) {
      const std::size_t shift = 1 + random.below(random.chance(0.5) ? 3 : count_of(shape));
      (random.chance(0.5) ? read : written).start += static_cast<std::int64_t>(shift) * size;
    }
    const Layout other = random.chance(0.4) ? read
                                            : random_layout(random, type, narrowed(random, shape),
                                                            {.zero_strides = true});
    const std::size_t count = std::max({read.end(), written.end(), other.end()}) / size;
    const std::size_t block = job.add_block(type, count, random_values(random, type, period, 0));
    job.add_input(input, block, read);
    job.add_input(other_input, block, other);
    job.add_output(output, block, written);
  };
  share("p", shape, "x", "y");
  share("q", second_shape, "z", "w");
}

}  // namespace cuexpr::conformance
