// Cuts a shape into slabs: boxes small enough to compute and write one at a time.
#pragma once

#include <cuexpr/array_view.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace cuexpr::cli {

/// Walks a shape in C order, in boxes of at most `max_elements` that follow each other in memory.
/// An empty shape has one box.
class SlabCursor {
 public:
  SlabCursor(const Shape& shape, std::int64_t max_elements)
      : shape_(shape), start_(shape.size()), step_(shape) {
    if (std::ranges::count(shape, 0) > 0) return;
    std::int64_t room = max_elements;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      step_[axis] = std::clamp<std::int64_t>(room, 1, shape[axis]);
      room /= shape[axis];
    }
  }

  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  [[nodiscard]] const Shape& start() const noexcept { return start_; }

  [[nodiscard]] Shape extent() const {
    Shape extent(shape_.size());
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
      extent[axis] = std::min(step_[axis], shape_[axis] - start_[axis]);
    }
    return extent;
  }

  /// False when there is no further box.
  bool advance() {
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
      if (step_[axis] < shape_[axis] - start_[axis]) {
        start_[axis] += step_[axis];
        return true;
      }
      start_[axis] = 0;
    }
    return false;
  }

 private:
  Shape shape_;
  Shape start_;
  Shape step_;
};

}  // namespace cuexpr::cli
