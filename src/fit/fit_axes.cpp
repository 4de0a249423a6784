#include "fit/fit_axes.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "plan/iteration_space.hpp"

namespace cuexpr::fitting {

FitAxes::FitAxes(Shape target, const std::vector<int>& axes) : target_(std::move(target)) {
  const auto rank = static_cast<int>(target_.size());
  if (axes.empty()) throw Error{ErrorKind::Argument, "no axis to fit along is given"};
  for (const int axis : axes) {
    if (axis < -rank || axis >= rank || rank > static_cast<int>(along_.size())) {
      throw Error{ErrorKind::Shape, fmt::format("there is no axis {} in the target, of shape {}",
                                                axis, shape_text(target_))};
    }
    const int place = axis < 0 ? axis + rank : axis;
    if (along_[place])
      throw Error{ErrorKind::Argument, fmt::format("the axis {} is given twice", place)};
    along_.set(place);
  }
  fits_ = plan::without(along_, target_);
}

bool FitAxes::varies(const ArrayView& array, plan::AxisSet axes) const {
  const ArrayView whole = plan::broadcast_view(array.values(), target_);
  for (std::size_t axis = 0; axis < target_.size(); ++axis) {
    if (axes[axis] && target_[axis] > 1 && plan::layout_of(whole).moves_along(axis)) return true;
  }
  // The target gives a pass its shape, even if it only repeats itself.
  return array.shape() == target_;
}

FitAxes::Piece FitAxes::in_target(const Piece& piece) const {
  Piece box{Shape(target_.size()), target_};
  for (std::size_t axis = 0, own = 0; axis < target_.size(); ++axis) {
    if (along_[axis]) continue;
    box.first[axis] = piece.first[own];
    box.shape[axis] = piece.shape[own++];
  }
  return box;
}

ArrayView FitAxes::part_of(const ArrayView& array, const Piece& piece) const {
  return slice(array, target_, 0, in_target(piece));
}

FitAxes::Lines FitAxes::lines_at(void* data, DType dtype, Place place, bool by_point, bool by_fit,
                                 const Piece& piece, bool across_fits) const {
  const Shape flat{by_point ? points() : 1, by_fit ? element_count(piece.shape) : 1};
  const auto bytes = static_cast<std::int64_t>(size_of(dtype));
  const Strides flat_strides =
      across_fits ? Strides{flat[1] * bytes, bytes} : Strides{bytes, flat[0] * bytes};
  Shape shape = in_target(piece).shape;
  Strides strides(shape.size());
  Strides next = flat_strides;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const int kind = along_[axis] ? 0 : 1;
    if (flat[kind] == 1) shape[axis] = 1;
    strides[axis] = std::exchange(next[kind], next[kind] * shape[axis]);
  }
  return {{data, dtype, shape, place, strides}, {data, dtype, flat, place, flat_strides}};
}

void FitAxes::for_each_piece(std::int64_t capacity,
                             const std::function<void(const Piece&)>& run) const {
  // The last axes are whole, one is cut evenly, and those before it go an index at a time.
  Shape most = fits_;
  for (std::size_t axis = most.size(); axis-- > 0;) {
    const std::int64_t parts = (most[axis] + capacity - 1) / capacity;
    most[axis] = (most[axis] + parts - 1) / parts;
    capacity = parts > 1 ? 1 : capacity / most[axis];
  }
  Piece piece{Shape(most.size()), most};
  for (bool is_last = false; !is_last;) {
    run(piece);
    is_last = true;
    for (std::size_t axis = most.size(); is_last && axis-- > 0;) {
      piece.first[axis] += most[axis];
      is_last = piece.first[axis] >= fits_[axis];
      if (is_last) piece.first[axis] = 0;
      piece.shape[axis] = std::min(most[axis], fits_[axis] - piece.first[axis]);
    }
  }
}

ArrayView slice(const ArrayView& array, const Shape& shape, std::size_t first_axis,
                const FitAxes::Piece& box) {
  const ArrayView whole = plan::broadcast_view(array.values(), shape);
  Shape part = shape;
  std::vector<detail::Jump> jumps = jumps_of(whole);
  const auto* data = static_cast<const std::byte*>(whole.data());
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    part[first_axis + axis] = box.shape[axis];
    data += box.first[axis] * whole.strides()[first_axis + axis];
    if (jumps.empty()) continue;
    detail::Jump& jump = jumps[first_axis + axis];
    jump.at -= box.first[axis];
    if (jump.at <= 0) data += jump.bytes;
    if (jump.at <= 0 || jump.at >= box.shape[axis]) jump = {};
  }
  const auto view = [&](auto* address) {
    return with_jumps(ArrayView{address, array.dtype(), part, array.place(), whole.strides()},
                      jumps);
  };
  const void* const address = data;
  const ArrayView values = array.writable() ? view(const_cast<void*>(address)) : view(address);
  return array.mask() != nullptr ? values.with_mask(slice(*array.mask(), shape, first_axis, box))
                                 : values;
}

}  // namespace cuexpr::fitting
