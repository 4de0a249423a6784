#include "plan/iteration_space.hpp"

#include <cuexpr/formula.hpp>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <utility>

namespace cuexpr::plan {

using compiler::Folding;

/// Shorter runs would leave much of a rectangular tile empty, and the cache serves them as well.
constexpr std::int64_t short_run = 16;

Strides packed_strides(const Shape& shape, std::int64_t element_bytes) {
  Strides strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = element_bytes;
    element_bytes *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

IterationSpace::IterationSpace(const Shape& shape, const Strided& output,
                               std::span<const Strided> inputs)
    : shape_(shape), columns_(by_stride(output)) {
  if (columns_.size() < 2) return;
  is_transposed_ = give_lines_to_transposed(inputs);
  if (!is_transposed_) give_lines_to_slow_axes(output, inputs);
}

/// An input that runs the other way gets the lines, so that a tile reads whole cache lines of it.
bool IterationSpace::give_lines_to_transposed(std::span<const Strided> inputs) {
  if (shape_[columns_[0]] < short_run) return false;
  for (const Strided& input : inputs) {
    const std::size_t fastest = by_stride(input)[0];
    if (input.stride(columns_[0], shape_.size()) == 0 ||
        distance(input, fastest) >= distance(input, columns_[0]))
      continue;
    std::erase(columns_, fastest);
    lines_ = {fastest};
    return true;
  }
  return false;
}

/// In one long line, many tiles would have the end of a short run in their middle, and be slow.
void IterationSpace::give_lines_to_slow_axes(const Strided& output,
                                             std::span<const Strided> inputs) {
  constexpr std::int64_t largest_tile = 512;
  const AxisSet axes = common_run({&output, 1}) & common_run(inputs);
  const std::int64_t run = length_along(axes, shape_);
  const bool is_awkward = run >= short_run && run <= 8 * largest_tile && run % largest_tile != 0;
  if (!is_awkward && std::ranges::none_of(inputs, &Strided::has_jumps)) return;
  const auto slow = columns_.begin() + static_cast<std::ptrdiff_t>(axes.count());
  lines_.assign(slow, columns_.end());
  columns_.erase(slow, columns_.end());
}

IterationSpace::IterationSpace(const Shape& shape, AxisSet axes, bool in_any_order,
                               std::span<const Strided> inputs)
    : shape_(shape), columns_(long_axes()), folding_(Folding::Columns) {
  if (axes.count() == shape.size() && !in_any_order) return;
  Order kept = inputs.empty() ? columns_ : by_stride(largest(inputs));
  const auto is_folded = [&](std::size_t axis) { return axes[axis]; };
  const bool folds_fastest = kept.empty() || is_folded(kept[0]);
  Order folded;
  std::ranges::copy_if(in_any_order ? kept : columns_, std::back_inserter(folded), is_folded);
  std::erase_if(kept, is_folded);
  folding_ = folds_fastest ? Folding::Columns : Folding::Lines;
  columns_ = folds_fastest ? folded : kept;
  lines_ = folds_fastest ? kept : folded;
}

IterationSpace IterationSpace::with_columns(AxisSet axes) const {
  IterationSpace space{shape_};
  for (const Order* order : {&columns_, &lines_}) {
    for (const std::size_t axis : *order)
      (axes[axis] ? space.columns_ : space.lines_).push_back(axis);
  }
  if (folding_ != Folding::None) std::ranges::sort(space.columns_, std::greater{});
  return space;
}

IterationSpace IterationSpace::of_lines(const Shape& shape, AxisSet columns) const {
  IterationSpace space{shape};
  for (const std::size_t axis : lines_) {
    const std::size_t dropped_before = (columns << (columns.size() - axis)).count();
    space.lines_.push_back(shape.size() < shape_.size() ? axis - dropped_before : axis);
  }
  return space;
}

AxisSet IterationSpace::common_run(std::span<const Strided> arrays) const {
  AxisSet axes;
  Order run;
  for (const std::size_t axis : columns_) {
    run.push_back(axis);
    const auto has_two_runs = [&](const Strided& array) {
      const compiler::Axes digits = merged(run, array);
      return digits.size() >
             (!digits.empty() && digits[0].jumps() && digits[1].length == 1 ? 2 : 1);
    };
    if (std::ranges::any_of(arrays, has_two_runs)) break;
    axes.set(axis);
  }
  return axes;
}

std::int64_t IterationSpace::period(std::span<const Strided> inputs) const {
  constexpr std::int64_t shortest = 64;
  constexpr std::int64_t longest = 1 << 24;
  if (folding_ != Folding::Columns || !lines_.empty() || columns_.size() < 2 || inputs.empty() ||
      std::ranges::any_of(inputs, &Strided::has_jumps))
    return 0;
  const Strided& input = largest(inputs);
  const std::size_t fastest = by_stride(input)[0];
  if (input.stride(columns_[0], shape_.size()) == 0 || shape_[columns_[0]] < shortest ||
      shape_[fastest] < short_run) {
    return 0;
  }
  const std::int64_t period = length_of({columns_.begin(), std::ranges::find(columns_, fastest)});
  return period > 1 && period <= longest ? period : 0;
}

compiler::Window IterationSpace::window() const {
  return {0, length_of(lines_), 0, length_of(columns_)};
}

compiler::Array IterationSpace::map(const Strided& array) const {
  return {.element_bytes = array.element_bytes,
          .lines = merged(lines_, array),
          .columns = merged(columns_, array)};
}

bool IterationSpace::is_mapped(const compiler::Array& array) const {
  if (!lines_.empty() || folding_ == Folding::Lines) return true;
  return !columns_.empty() &&
         (array.columns.size() != 1 || array.columns[0].stride != array.element_bytes);
}

Strides IterationSpace::folded_strides() const {
  Strides strides(shape_.size());
  std::int64_t stride = sizeof(compiler::Cell);
  for (const std::size_t axis : folding_ == Folding::Lines ? columns_ : lines_) {
    strides[axis] = std::exchange(stride, stride * shape_[axis]);
  }
  return strides;
}

const Strided& IterationSpace::largest(std::span<const Strided> inputs) const {
  return *std::ranges::max_element(inputs, {}, [&](const Strided& input) {
    auto bytes = static_cast<double>(input.element_bytes);
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (input.stride(axis, shape_.size()) != 0) bytes *= static_cast<double>(shape_[axis]);
    }
    return bytes;
  });
}

IterationSpace::Order IterationSpace::long_axes() const {
  Order axes;
  axes.reserve(shape_.size());
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (shape_[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

IterationSpace::Order IterationSpace::by_stride(const Strided& array) const {
  Order axes = long_axes();
  std::ranges::sort(axes, {},
                    [&](std::size_t axis) { return std::pair{distance(array, axis), ~axis}; });
  return axes;
}

/// An axis that the array is broadcast along counts as its slowest.
std::uint64_t IterationSpace::distance(const Strided& array, std::size_t axis) const {
  return static_cast<std::uint64_t>(std::abs(array.stride(axis, shape_.size()))) - 1;
}

std::int64_t IterationSpace::length_of(const Order& axes) const {
  std::int64_t length = 1;
  for (const std::size_t axis : axes) length *= shape_[axis];
  return length;
}

compiler::Axes IterationSpace::merged(const Order& axes, const Strided& array) const {
  compiler::Axes digits;
  for (const std::size_t axis : axes) {
    const std::int64_t stride = array.stride(axis, shape_.size());
    const detail::Jump jump = array.jump(axis, shape_.size());
    if (!digits.empty() && !digits.back().jumps() &&
        digits.back().length * digits.back().stride == stride) {
      digits.back().jump = {jump.at * digits.back().length, jump.bytes};
      digits.back().length *= shape_[axis];
    } else {
      digits.push_back({shape_[axis], stride, jump});
    }
  }
  if (!digits.empty() && digits.back().jumps()) digits.emplace_back();
  if (digits.size() == 1 && digits[0].stride == 0) digits.clear();
  return digits;
}

}  // namespace cuexpr::plan

bool cuexpr::prefers_fortran_order(const Inputs& inputs) {
  double votes = 0;
  for (const Input& input : inputs) {
    const auto* array = std::get_if<ArrayView>(&input.value);
    if (array == nullptr || detail::is_table_input(input.name)) continue;
    int axes = 0;
    bool rises = true;
    std::int64_t previous = 0;
    for (std::size_t axis = 0; axis < array->shape().size(); ++axis) {
      const std::int64_t stride = std::abs(array->strides()[axis]);
      if (array->shape()[axis] < 2 || stride == 0) continue;
      ++axes;
      rises = rises && stride > previous;
      previous = stride;
    }
    if (axes > 1) votes += static_cast<double>(rises ? array->size() : -array->size());
  }
  return votes > 0;
}
