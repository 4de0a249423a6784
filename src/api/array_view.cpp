// The members of ArrayView, and the helpers for shapes.
#include <cuexpr/array_view.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "plan/shapes.hpp"
#include "syntax/limits.hpp"

namespace cuexpr {

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

ArrayView::ArrayView(const void* data, DType dtype, Shape shape, Place place, Strides strides)
    : data_(data),
      shape_(std::move(shape)),
      strides_(std::move(strides)),
      dtype_(dtype),
      place_(place) {
  if (shape_.size() > limits::dimensions) {
    throw Error{ErrorKind::Limit, fmt::format("an array has {} dimensions, and the limit is {}",
                                              shape_.size(), limits::dimensions)};
  }
  const bool has_strides = !strides_.empty();
  if (has_strides && strides_.size() != shape_.size()) {
    throw Error{ErrorKind::Argument, fmt::format("an array has {} dimensions but {} strides",
                                                 shape_.size(), strides_.size())};
  }
  constexpr std::int64_t farthest = std::int64_t{1} << 57U;  // so that sums of strides fit 64 bits
  strides_.resize(shape_.size());
  auto stride = static_cast<std::int64_t>(size_of(dtype));
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (!has_strides) strides_[axis] = stride;
    const std::int64_t length = shape_[axis];
    if (length < 0 || __builtin_mul_overflow(stride, std::max<std::int64_t>(length, 1), &stride)) {
      throw Error{ErrorKind::Shape,
                  fmt::format("no array can have the shape ({})", fmt::join(shape_, ", "))};
    }
    size_ *= length;
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(strides_[axis], length > 1 ? length : 0, &reach) ||
        (has_strides && (reach > farthest || reach < -farthest))) {
      throw Error{ErrorKind::Argument,
                  fmt::format("no memory can have a stride of {} bytes on an axis of {}",
                              strides_[axis], length)};
    }
  }
  if (data == nullptr && size_ > 0) {
    throw Error{ErrorKind::Argument,
                fmt::format("an array of {} elements has a null pointer", size_)};
  }
}

bool ArrayView::contiguous() const noexcept {
  if (size_ == 0) return true;
  if (std::ranges::any_of(jumps_, &detail::Jump::bytes)) return false;
  auto stride = static_cast<std::int64_t>(size_of(dtype_));
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (shape_[axis] != 1 && strides_[axis] != stride) return false;
    stride *= shape_[axis];
  }
  return true;
}

ArrayView ArrayView::with_mask(const ArrayView& mask) const {
  if (size_of(mask.dtype_) != 1) {
    throw Error{ErrorKind::Type,
                fmt::format("a mask must hold bools or bytes, not {}", name_of(mask.dtype_))};
  }
  if (!plan::broadcasts_to(mask.shape_, shape_)) {
    throw Error{ErrorKind::Shape, fmt::format("a mask has the shape {}, but its array has {}",
                                              shape_text(mask.shape_), shape_text(shape_))};
  }
  ArrayView bools = mask.values();
  bools.dtype_ = DType::Bool;
  ArrayView masked = values();
  masked.validity_ = std::make_shared<const ArrayView>(std::move(bools));
  return masked;
}

ArrayView ArrayView::with_bitmap(const std::uint8_t* bits, std::int64_t offset) const {
  return with_bits(bits, offset, false);
}

ArrayView ArrayView::with_bitmap(std::uint8_t* bits, std::int64_t offset) const {
  return with_bits(bits, offset, true);
}

ArrayView ArrayView::with_bits(const std::uint8_t* bits, std::int64_t offset,
                               bool are_writable) const {
  if (offset < 0) {
    throw Error{ErrorKind::Argument, fmt::format("a bitmap has the offset {}", offset),
                "give 0 or more"};
  }
  ArrayView masked = values();
  if (bits == nullptr) return masked;
  // An empty array's mask is as empty as its bitmap, and needs no converting.
  if (size_ == 0) return with_mask({static_cast<bool*>(nullptr), shape_, place_});
  masked.bit_offset_ = static_cast<std::uint8_t>(offset % 8);
  ArrayView bytes{bits + offset / 8, {(masked.bit_offset_ + size_ - 1) / 8 + 1}, place_};
  bytes.writable_ = are_writable;
  masked.validity_ = std::make_shared<const ArrayView>(std::move(bytes));
  return masked;
}

ArrayView ArrayView::part(std::size_t index) const {
  if (!is_complex(dtype_)) {
    throw Error{ErrorKind::Type,
                fmt::format("an array of {} has no complex parts", name_of(dtype_))};
  }
  ArrayView view = *this;
  view.dtype_ = real_type_of(dtype_);
  if (size_ > 0) view.data_ = static_cast<const std::byte*>(data_) + index * size_of(view.dtype_);
  return view;
}

ArrayView ArrayView::values() const {
  ArrayView plain = *this;
  plain.validity_ = nullptr;
  plain.bit_offset_ = 0;
  return plain;
}

}  // namespace cuexpr
