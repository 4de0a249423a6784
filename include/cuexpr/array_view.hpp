// Describes an array that someone else owns: its address, type, shape, strides and place.
#pragma once

#include <cuexpr/dtype.hpp>

#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace cuexpr {

/// Where an array's memory is. Pinned and managed memory can be given as either.
enum class Place : std::uint8_t { Host, Device };

/// The length of each axis. With no axes, an array has one element.
using Shape = std::vector<std::int64_t>;

/// The product of the lengths, which must fit 64 bits, as those of every view and result do.
std::int64_t element_count(const Shape& shape);

/// As Python writes it: "()", "(5,)" or "(2, 3)".
std::string shape_text(const Shape& shape);

/// Bytes from one element to the next along each axis, as in NumPy.
using Strides = std::vector<std::int64_t>;

template <class T>
class DeviceArray;

namespace detail {

/// From the index `at` on, the elements of an axis lie `bytes` further than its stride says. So the
/// library sees an array rolled, without moving it.
struct Jump {
  std::int64_t at = 0;
  std::int64_t bytes = 0;

  bool operator==(const Jump& other) const { return at == other.at && bytes == other.bytes; }
};

template <class Container>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Container&>()))>;

template <class Container>
inline constexpr Place place_of = Place::Host;
template <class T>
inline constexpr Place place_of<DeviceArray<T>> = Place::Device;

}  // namespace detail

/// An array that someone else owns. A view of const memory cannot be an output.
class ArrayView {
 public:
  /// Untyped memory. Without `strides` it is contiguous, in C order.
  ArrayView(const void* data, DType dtype, Shape shape, Place place, Strides strides = {});
  ArrayView(void* data, DType dtype, Shape shape, Place place, Strides strides = {})
      : ArrayView(static_cast<const void*>(data), dtype, std::move(shape), place,
                  std::move(strides)) {
    writable_ = true;
  }

  /// Typed memory: `ArrayView{pointer, {rows, columns}, Place::Device}`.
  template <class T, std::enable_if_t<detail::is_element<T>, int> = 0>
  ArrayView(T* data, Shape shape, Place place, Strides strides = {})
      : ArrayView(data, dtype_of<T>, std::move(shape), place, std::move(strides)) {}

  /// A DeviceArray, or a contiguous container in host memory, as one axis. Any other container of
  /// device memory must be given by its pointer, with `Place::Device`.
  template <class Container,
            std::enable_if_t<detail::is_element<detail::ElementOf<Container>>, int> = 0>
  ArrayView(Container&& elements)  // NOLINT(cppcoreguidelines-missing-std-forward)
      : ArrayView(std::data(elements), {static_cast<std::int64_t>(std::size(elements))},
                  detail::place_of<std::decay_t<Container>>) {}

  [[nodiscard]] const void* data() const noexcept { return data_; }
  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  [[nodiscard]] const Strides& strides() const noexcept { return strides_; }
  [[nodiscard]] Place place() const noexcept { return place_; }
  [[nodiscard]] bool writable() const noexcept { return writable_; }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const noexcept { return size_; }
  /// Whether the elements lie side by side, in C order.
  [[nodiscard]] bool contiguous() const noexcept;

  /// The same array, with an element missing wherever `mask` is not zero, as in NumPy. The mask has
  /// bools or bytes, and may have its own strides and place. An input's may broadcast to its shape.
  [[nodiscard]] ArrayView with_mask(const ArrayView& mask) const;
  /// The same with Arrow's validity bitmap, in the array's place: bit `offset + i` is set if the
  /// element `i`, in C order, is present. A null pointer means that all are.
  [[nodiscard]] ArrayView with_bitmap(const std::uint8_t* bits, std::int64_t offset = 0) const;
  [[nodiscard]] ArrayView with_bitmap(std::uint8_t* bits, std::int64_t offset = 0) const;
  /// The same array, with neither.
  [[nodiscard]] ArrayView values() const;

  /// Whether it has a mask or a bitmap.
  [[nodiscard]] bool has_validity() const noexcept { return validity_ != nullptr; }
  /// Its mask, as bools, or null.
  [[nodiscard]] const ArrayView* mask() const noexcept {
    return has_validity() && validity_->dtype_ == DType::Bool ? validity_.get() : nullptr;
  }
  /// The bytes of its bitmap that hold its own bits, or null.
  [[nodiscard]] const ArrayView* bitmap() const noexcept {
    return mask() == nullptr ? validity_.get() : nullptr;
  }
  /// The place of its first bit in the first of those.
  [[nodiscard]] int bit_offset() const noexcept { return bit_offset_; }

  /// A view of one part of each element of a complex array, with the same mask or bitmap.
  [[nodiscard]] ArrayView real() const { return part(0); }
  [[nodiscard]] ArrayView imag() const { return part(1); }

  /// For the library's own use: a jump for each axis, or none at all.
  friend const std::vector<detail::Jump>& jumps_of(const ArrayView& view) { return view.jumps_; }
  friend ArrayView with_jumps(ArrayView view, std::vector<detail::Jump> jumps) {
    view.jumps_ = std::move(jumps);
    return view;
  }

 private:
  [[nodiscard]] ArrayView part(std::size_t index) const;
  [[nodiscard]] ArrayView with_bits(const std::uint8_t* bits, std::int64_t offset,
                                    bool are_writable) const;

  const void* data_;
  std::shared_ptr<const ArrayView> validity_;
  Shape shape_;
  Strides strides_;
  std::vector<detail::Jump> jumps_;
  std::int64_t size_ = 1;
  DType dtype_;
  Place place_;
  bool writable_ = false;
  std::uint8_t bit_offset_ = 0;
};

}  // namespace cuexpr
