// Lays the rows of a pass out as lines and columns, in the order that suits its arrays' strides.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/arguments.hpp"

namespace cuexpr::plan {

/// The shape and strides of an array, which broadcasts to the shape of a pass.
struct Strided {
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
  int element_bytes = 0;

  /// Along an axis of a pass that has `rank` of them.
  [[nodiscard]] std::int64_t stride(std::size_t axis, std::size_t rank) const {
    const std::size_t own = axis + shape.size() - rank;
    return own >= shape.size() || shape[own] == 1 ? 0 : strides[own];
  }
};

inline Strided layout_of(const ArrayView& view) {
  return {view.shape(), view.strides(), static_cast<int>(size_of(view.dtype()))};
}

/// The strides of a contiguous array, in C order.
Strides packed_strides(const Shape& shape, std::int64_t element_bytes);

class IterationSpace {
 public:
  /// For a pass that writes `output`, row for row. `shape` must outlive the space.
  IterationSpace(const Shape& shape, const Strided& output, std::span<const Strided> inputs);
  /// For a pass that reduces along `axis`, or along all: in C order, unless `in_any_order`.
  IterationSpace(const Shape& shape, std::optional<std::size_t> axis, bool in_any_order,
                 std::span<const Strided> inputs);

  [[nodiscard]] compiler::Window window() const;
  [[nodiscard]] compiler::Folding folding() const { return folding_; }

  /// An array's axes, merged where they can be. The address and the place are left to be set.
  [[nodiscard]] compiler::Array map(const Strided& array) const;
  /// Whether that array's rows are not simply side by side.
  [[nodiscard]] bool is_mapped(const compiler::Array& array) const;

  /// For each axis of the pass, the strides of the cells that a reduction writes.
  [[nodiscard]] Strides folded_strides() const;

 private:
  using Order = std::vector<std::size_t>;  // axes longer than 1, the fastest first

  [[nodiscard]] Order long_axes() const;
  [[nodiscard]] Order by_stride(const Strided& array) const;
  [[nodiscard]] std::uint64_t distance(const Strided& array, std::size_t axis) const;
  [[nodiscard]] std::int64_t length_of(const Order& axes) const;
  [[nodiscard]] compiler::Axes merged(const Order& axes, const Strided& array) const;

  const Shape& shape_;
  Order lines_;
  Order columns_;
  compiler::Folding folding_ = compiler::Folding::None;
};

}  // namespace cuexpr::plan
