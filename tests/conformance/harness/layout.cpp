#include "conformance/harness/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "conformance/harness/memory.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {

std::size_t Layout::end() const {
  std::int64_t last = start;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 0 && strides[axis] > 0) last += (shape[axis] - 1) * strides[axis];
  }
  return last + size_of(dtype);
}

std::vector<Number> Layout::read(std::span<const std::byte> block) const {
  const std::size_t size = size_of(dtype);
  const std::vector<std::int64_t> offsets = offsets_of(shape, strides, start);
  std::vector<std::byte> packed(offsets.size() * size);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    std::memcpy(&packed[index * size], &block[offsets[index]], size);
  }
  return decode(dtype, packed);
}

void Layout::write(const std::vector<Number>& values, std::span<std::byte> block) const {
  const std::size_t size = size_of(dtype);
  const std::vector<std::int64_t> offsets = offsets_of(shape, strides, start);
  std::vector<std::byte> packed(offsets.size() * size);
  encode(dtype, values, packed);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    std::memcpy(&block[offsets[index]], &packed[index * size], size);
  }
}

void Layout::copy(std::span<const std::byte> from, std::span<std::byte> to) const {
  for (const std::int64_t offset : offsets_of(shape, strides, start)) {
    std::memcpy(&to[offset], &from[offset], size_of(dtype));
  }
}

std::string to_text(const Layout& layout) {
  return fmt::format("{} {}, strides {}, from byte {}", name_of(layout.dtype), layout.shape,
                     layout.strides, layout.start);
}

Layout layout_in_elements(DType dtype, Shape shape, Strides strides, std::int64_t start) {
  const auto size = static_cast<std::int64_t>(size_of(dtype));
  for (std::int64_t& stride : strides) stride *= size;
  return {.dtype = dtype,
          .shape = std::move(shape),
          .strides = std::move(strides),
          .start = start * size};
}

Layout c_layout(DType dtype, Shape shape) {
  Strides strides(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    strides[axis] = static_cast<std::int64_t>(count_of(std::span{shape}.subspan(axis + 1)));
  }
  return layout_in_elements(dtype, std::move(shape), std::move(strides));
}

Layout random_layout(Random& random, DType dtype, Shape shape, Liberties liberties) {
  const auto below = [&](std::size_t count) {
    return static_cast<std::int64_t>(random.below(count));
  };
  const auto size = static_cast<std::int64_t>(size_of(dtype));
  const bool dense = random.chance(0.5);
  const std::int64_t padding_unit = liberties.unaligned && random.chance(0.3) ? 1 : size;

  std::vector<std::size_t> fastest_first(shape.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (random.chance(0.2)) {
    std::ranges::reverse(fastest_first);
  } else if (random.chance(0.25)) {
    for (std::size_t left = shape.size(); left > 1; --left) {
      std::swap(fastest_first[left - 1], fastest_first[random.below(left)]);
    }
  }

  Layout layout{.dtype = dtype, .shape = std::move(shape)};
  layout.strides.resize(layout.shape.size());
  if (random.chance(0.3)) layout.start = below(16) * padding_unit;
  // With many axes, gaps along each would multiply up to a huge block.
  const double gap_chance = dense ? 0 : 0.7 / static_cast<double>(layout.shape.size() + 1);
  std::int64_t extent = size;
  for (const std::size_t axis : fastest_first) {
    if (!dense && liberties.zero_strides && random.chance(0.1)) continue;
    const std::int64_t length = std::max<std::int64_t>(layout.shape[axis], 1);
    std::int64_t stride = extent;
    if (random.chance(gap_chance)) stride *= 2 + below(2);
    if (random.chance(gap_chance)) stride += (1 + below(5)) * padding_unit;
    if (length > 1) extent = stride * length;
    if (!dense && random.chance(0.25)) {
      layout.start += (length - 1) * stride;
      stride = -stride;
    }
    layout.strides[axis] = stride;
  }
  return layout;
}

}  // namespace cuexpr::conformance
