#include "plan/shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace cuexpr::plan {

using syntax::Term;
using syntax::TermId;

bool broadcasts_to(const Shape& shape, const Shape& target) {
  return shape.size() <= target.size() && std::equal(shape.rbegin(), shape.rend(), target.rbegin(),
                                                     [](std::int64_t length, std::int64_t to) {
                                                       return length == to || length == 1;
                                                     });
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  Shape both = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  std::transform(shorter.rbegin(), shorter.rend(), both.rbegin(), both.rbegin(),
                 [](std::int64_t one, std::int64_t other) { return other == 1 ? one : other; });
  return broadcasts_to(shorter, both) ? std::optional{std::move(both)} : std::nullopt;
}

ArrayView broadcast_view(const ArrayView& array, const Shape& shape) {
  Strides strides(shape.size());
  const std::size_t added = shape.size() - array.shape().size();
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    if (array.shape()[axis] != 1) strides[added + axis] = array.strides()[axis];
  }
  std::vector<detail::Jump> jumps = jumps_of(array);
  if (!jumps.empty()) jumps.insert(jumps.begin(), added, {});
  return with_jumps(ArrayView{array.data(), array.dtype(), shape, array.place(), strides}, jumps);
}

AxisSet axes_of(const Term& term, const Shape& shape) {
  const AxisSet from_last{term.along.from_last};
  AxisSet axes{term.along.from_first};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!term.along.has_axes() || from_last[shape.size() - 1 - axis]) axes.set(axis);
  }
  return axes;
}

std::int64_t length_along(AxisSet axes, const Shape& shape) {
  std::int64_t length = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) length *= axes[axis] ? shape[axis] : 1;
  return length;
}

Shape collapsed(AxisSet axes, Shape shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes[axis]) shape[axis] = 1;
  }
  return shape;
}

std::vector<std::int64_t> without(AxisSet axes, const std::vector<std::int64_t>& items) {
  std::vector<std::int64_t> left;
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    if (!axes[axis]) left.push_back(items[axis]);
  }
  return left;
}

TermShapes::TermShapes(const compiler::Source& source, InputShape input_shape,
                       std::span<const compiler::OutputType> outputs)
    : source_(source),
      input_shape_(std::move(input_shape)),
      needed_(compiler::needed_terms(source.expression, outputs)),
      shapes_(needed_.size()) {
  for (TermId id = 0; id < shapes_.size(); ++id) {
    if (needed_[id]) shapes_[id] = shape_of(id);
  }
}

const Shape* TermShapes::shape_of(TermId id) {
  const Term& term = source_.expression.terms[id];
  if (term.kind == Term::Kind::Name) {
    const Shape* given = input_shape_(term.operands[0]);
    return intern(given != nullptr ? *given : Shape{}, id);
  }
  if (term.kind == Term::Kind::Literal || term.kind == Term::Kind::Length) return intern({}, id);
  if (term.kind == Term::Kind::Reduction) return reduced(id);
  const Shape* shape = shapes_[term.operands[0]];
  if (term.is_shift()) return shape;
  if (term.kind == Term::Kind::WithoutAxes && !shape->empty()) {
    fail(id,
         fmt::format(
             "a reduction or a shift can be differentiated only by a scalar, not by the shape {}",
             shape_text(*shape)),
         "for each element's own derivative, leave it out, as in diff(x^2, x)");
  }
  for (const TermId operand : term.inputs()) shape = broadcast(shape, shapes_[operand], id);
  return shape;
}

const Shape* TermShapes::broadcast(const Shape* a, const Shape* b, TermId id) {
  if (a == b || broadcasts_to(*b, *a)) return a;
  if (std::optional<Shape> both = broadcast_shapes(*a, *b)) return intern(std::move(*both), id);
  fail(id, fmt::format("the shapes {} and {} don't broadcast", shape_text(*a), shape_text(*b)),
       "from the last axis on, lengths must be equal or 1");
}

AxisSet TermShapes::checked_axes(TermId id) const {
  const Term& term = source_.expression.terms[id];
  const Shape& shape = *shapes_[term.operands[0]];
  const auto rank = static_cast<int>(shape.size());
  if (term.along.named != 0) {
    fail(id,
         fmt::format("the axis {} is a name, but the inputs' axes have none",
                     syntax::quoted(source_.expression.dimensions_of(term.along).front())),
         "write its number out, or pass labelled arrays");
  }
  const std::vector<int> written = term.along.axes();
  for (const int axis : written) {
    if (axis >= -rank && axis < rank) continue;
    fail(id, fmt::format("the axis {} is out of range for the shape {}", axis, shape_text(shape)));
  }
  const AxisSet axes = axes_of(term, shape);
  if (axes.count() < written.size()) {
    fail(id, fmt::format("two of the axes {} are the same in the shape {}",
                         fmt::join(written, ", "), shape_text(shape)));
  }
  return axes;
}

const Shape* TermShapes::reduced(TermId id) {
  const Term& term = source_.expression.terms[id];
  const Shape& shape = *shapes_[term.operands[0]];
  const AxisSet axes = checked_axes(id);
  if (syntax::is_extreme(term.reducer) && length_along(axes, shape) == 0) {
    fail(id, fmt::format("{} has no value, since what it reduces is empty",
                         syntax::quoted(term.span.in(source_.text))));
  }
  return intern(term.along.keepdims ? collapsed(axes, shape) : without(axes, shape), id);
}

const Shape* TermShapes::intern(Shape shape, TermId id) {
  std::int64_t bytes = sizeof(compiler::Cell);
  for (const std::int64_t length : shape) {
    if (!__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) continue;
    fail(id, fmt::format("the shape {} has more elements than can be counted", shape_text(shape)));
  }
  return &*distinct_.insert(std::move(shape)).first;
}

std::string TermShapes::origins(TermId root) const {
  constexpr std::size_t most_named = 6;
  std::set<Shape> seen;
  std::vector<std::string> parts;
  for (const TermId id : compiler::names_under(source_.expression, root)) {
    if (parts.size() == most_named) break;
    const Term& term = source_.expression.terms[id];
    if (source_.expression.names[term.operands[0]].is_own()) continue;
    const Shape* shape = input_shape_(term.operands[0]);
    // The last places are kept for shapes not yet shown.
    if (shape == nullptr || (!seen.insert(*shape).second && 2 * parts.size() >= most_named))
      continue;
    parts.push_back(fmt::format("the input {} has {}",
                                syntax::quoted(source_.expression.names[term.operands[0]].name),
                                shape_text(*shape)));
  }
  return parts.empty() ? "" : fmt::format(": {}", fmt::join(parts, ", "));
}

void TermShapes::fail(TermId id, const std::string& message, std::string hint) const {
  syntax::fail_at(source_.text, source_.expression.terms[id].span, ErrorKind::Shape,
                  message + origins(id), std::move(hint));
}

}  // namespace cuexpr::plan
