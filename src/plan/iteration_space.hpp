// Lays the rows of a pass out as lines and columns, in the order that suits its arrays' strides.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/arguments.hpp"
#include "plan/shapes.hpp"

namespace cuexpr::plan {

/// The shape and strides of an array, which broadcasts to the shape of a pass.
struct Strided {
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
  int element_bytes = 0;
  std::span<const detail::Jump> jumps{};

  [[nodiscard]] bool has_jumps() const { return !jumps.empty(); }
  /// Whether the elements differ along one of its own axes.
  [[nodiscard]] bool moves_along(std::size_t axis) const {
    return strides[axis] != 0 || jump(axis, shape.size()).bytes != 0;
  }
  [[nodiscard]] detail::Jump jump(std::size_t axis, std::size_t rank) const {
    const std::size_t own = axis + shape.size() - rank;
    return own < jumps.size() ? jumps[own] : detail::Jump{};
  }
  /// Along an axis of a pass that has `rank` of them.
  [[nodiscard]] std::int64_t stride(std::size_t axis, std::size_t rank) const {
    const std::size_t own = axis + shape.size() - rank;
    return own >= shape.size() || shape[own] == 1 ? 0 : strides[own];
  }
};

inline Strided layout_of(const ArrayView& view) {
  return {view.shape(), view.strides(), static_cast<int>(size_of(view.dtype())), jumps_of(view)};
}

/// The strides of a contiguous array, in C order.
Strides packed_strides(const Shape& shape, std::int64_t element_bytes);

class IterationSpace {
 public:
  /// For a pass that writes `output`, row for row. `shape` must outlive the space.
  IterationSpace(const Shape& shape, const Strided& output, std::span<const Strided> inputs);
  /// For a pass that reduces along `axes`: in C order, unless `in_any_order`.
  IterationSpace(const Shape& shape, AxisSet axes, bool in_any_order,
                 std::span<const Strided> inputs);

  /// The same rows, with `axes` as the columns, in C order if they are folded.
  [[nodiscard]] IterationSpace with_columns(AxisSet axes) const;
  /// One row for each line. `shape` is this space's with the axes of `columns` dropped or cut to 1.
  [[nodiscard]] IterationSpace of_lines(const Shape& shape, AxisSet columns) const;
  /// The fastest axes, as far as every array runs along them as along one.
  [[nodiscard]] AxisSet common_run(std::span<const Strided> arrays) const;

  /// As `compiler::Arguments` has it. If there is one, no array's first digit is shorter than 64.
  [[nodiscard]] std::int64_t period(std::span<const Strided> inputs) const;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool is_transposed() const { return is_transposed_; }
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

  explicit IterationSpace(const Shape& shape) : shape_(shape) {}

  [[nodiscard]] bool give_lines_to_transposed(std::span<const Strided> inputs);
  void give_lines_to_slow_axes(const Strided& output, std::span<const Strided> inputs);
  [[nodiscard]] const Strided& largest(std::span<const Strided> inputs) const;
  [[nodiscard]] Order long_axes() const;
  [[nodiscard]] Order by_stride(const Strided& array) const;
  [[nodiscard]] std::uint64_t distance(const Strided& array, std::size_t axis) const;
  [[nodiscard]] std::int64_t length_of(const Order& axes) const;
  [[nodiscard]] compiler::Axes merged(const Order& axes, const Strided& array) const;

  const Shape& shape_;
  Order lines_;
  Order columns_;
  bool is_transposed_ = false;  // whether an input has the lines, since it runs the other way
  compiler::Folding folding_ = compiler::Folding::None;
};

}  // namespace cuexpr::plan
