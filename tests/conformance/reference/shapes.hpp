// NumPy's broadcasting, done the slow way.
#pragma once

#include <cuexpr/array_view.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace cuexpr::conformance {

inline std::size_t count_of(std::span<const std::int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

/// The shape that both stretch to, if there is one.
inline std::optional<Shape> broadcast(Shape longer, Shape shorter) {
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  auto length = longer.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    if (*length == 1) *length = other;
    if (other != 1 && other != *length) return std::nullopt;
    ++length;
  }
  return longer;
}

/// Where each element is, in C order.
inline std::vector<std::int64_t> offsets_of(const Shape& shape, const Strides& strides,
                                            std::int64_t first) {
  std::vector<std::int64_t> offsets{first};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::int64_t> finer;
    finer.reserve(offsets.size() * shape[axis]);
    for (const std::int64_t offset : offsets) {
      for (std::int64_t index = 0; index < shape[axis]; ++index) {
        finer.push_back(offset + (index * strides[axis]));
      }
    }
    offsets = std::move(finer);
  }
  return offsets;
}

/// The values of an array of shape `from`, repeated to fill the shape `to`.
template <class T>
std::vector<T> stretch(const std::vector<T>& values, const Shape& from, const Shape& to) {
  Strides strides(to.size());
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const std::int64_t length = from[from.size() - back];
    strides[to.size() - back] = length == 1 ? 0 : stride;
    stride *= length;
  }
  std::vector<T> stretched;
  stretched.reserve(count_of(to));
  for (const std::int64_t index : offsets_of(to, strides, 0)) stretched.push_back(values[index]);
  return stretched;
}

}  // namespace cuexpr::conformance
