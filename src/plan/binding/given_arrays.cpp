#include "plan/binding/given_arrays.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "plan/binding/overlap.hpp"
#include "plan/shapes.hpp"

namespace cuexpr::plan {

std::string GivenArray::label() const {
  const char* const start = is_mask ? "the mask of the" : "the";
  if (name.empty()) return fmt::format("{} {}", start, role);
  return fmt::format("{} {} {}", start, is_output ? "output" : "input", syntax::quoted(name));
}

void add_with_mask(std::vector<GivenArray>& arrays, GivenArray array) {
  arrays.push_back(array);
  if (const ArrayView* mask = array.view->mask())
    arrays.push_back({array.name, mask, array.is_output, array.role, true});
}

void check_alignment(const GivenArray& array) {
  const ArrayView& view = *array.view;
  if (!array.is_on_device() || view.size() == 0) return;
  auto bits = std::bit_cast<std::uint64_t>(view.data());
  for (std::size_t axis = 0; axis < view.shape().size(); ++axis) {
    if (view.shape()[axis] > 1) bits |= static_cast<std::uint64_t>(view.strides()[axis]);
  }
  if (bits % size_of(view.dtype()) == 0) return;
  throw Error{ErrorKind::Argument,
              fmt::format("{} has an address or a stride that a GPU cannot use for {}",
                          array.label(), name_of(view.dtype()))};
}

void check_writable(const GivenArray& output) {
  if (!output.view->writable()) throw Error{ErrorKind::Argument, output.label() + " is read-only"};
  const ArrayView* mask = output.view->mask();
  if (mask != nullptr && mask->shape() != output.view->shape()) {
    throw Error{ErrorKind::Shape,
                fmt::format("{} has the shape {}, but its mask has {}", output.label(),
                            shape_text(output.view->shape()), shape_text(mask->shape()))};
  }
  if (may_overlap_itself(*output.view)) {
    throw Error{ErrorKind::Argument, output.label() + " overlaps itself",
                "its strides must give each element bytes of its own"};
  }
}

void check_disjoint(std::span<const GivenArray> arrays) {
  if (arrays.size() < 2) return;
  for_each_overlap(views_of(arrays), [&](std::size_t earlier, std::size_t later) {
    throw Error{ErrorKind::Argument,
                fmt::format("{} overlaps {}", arrays[later].label(), arrays[earlier].label())};
  });
}

std::vector<const ArrayView*> views_of(std::span<const GivenArray> arrays) {
  std::vector<const ArrayView*> views(arrays.size());
  std::ranges::transform(arrays, views.begin(), &GivenArray::view);
  return views;
}

std::vector<GivenArray> Comparison::arrays() const {
  std::vector<GivenArray> arrays;
  add_with_mask(arrays, {{}, &target, false, "target"});
  if (weights) add_with_mask(arrays, {{}, &*weights, false, "array of weights"});
  return arrays;
}

void Comparison::check_rows(const Shape& rows) const {
  const auto require_fit = [&](const ArrayView& array, std::string_view has) {
    if (broadcasts_to(array.shape(), rows)) return;
    throw Error{ErrorKind::Shape, fmt::format("the {} the shape {}, but the rows have {}", has,
                                              shape_text(array.shape()), shape_text(rows))};
  };
  require_fit(target, "target has");
  if (weights) require_fit(*weights, "weights have");
  if (element_count(rows) == 0) {
    throw Error{ErrorKind::Shape, "there are no rows to compare with the target"};
  }
  std::ranges::for_each(arrays(), check_alignment);
}

}  // namespace cuexpr::plan
