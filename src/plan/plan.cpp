#include "plan/plan.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "plan/binding/overlap.hpp"

namespace cuexpr::plan {

std::string GivenArray::label() const {
  if (name.empty()) return fmt::format("the {}", role);
  return fmt::format("the {} {}", is_output ? "output" : "input", syntax::quoted(name));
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

bool Pass::touches_host() const {
  return std::ranges::any_of(arguments.inputs, &compiler::Array::on_host) ||
         std::ranges::any_of(arguments.outputs, &compiler::Array::on_host);
}

void Plan::place_temporaries(void* memory, Place place) {
  for (const Temporary& temporary : temporaries) {
    compiler::Array& array = passes[temporary.pass].arguments.array(temporary.argument);
    array.address = std::bit_cast<std::uint64_t>(memory) + temporary.offset;
    array.on_host = place == Place::Host;
  }
}

double Plan::rows() const {
  double rows = 0;
  for (const Pass& pass : passes) rows += static_cast<double>(pass.rows());
  return rows;
}

const Pass* Plan::main_pass() const {
  const auto work = [](const Pass& pass) { return std::pair{pass.rows(), pass.program().cost}; };
  return passes.empty() ? nullptr : &*std::ranges::max_element(passes, {}, work);
}

}  // namespace cuexpr::plan
