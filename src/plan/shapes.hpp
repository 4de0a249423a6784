// NumPy's rules for shapes, applied to a formula's terms.
#pragma once

#include <cuexpr/array_view.hpp>

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/lowering.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::plan {

/// Some of the axes of a shape.
using AxisSet = std::bitset<limits::dimensions>;

bool broadcasts_to(const Shape& shape, const Shape& target);
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);
/// A read-only view that repeats `array`, which must broadcast to `shape`.
ArrayView broadcast_view(const ArrayView& array, const Shape& shape);

/// The axes of `shape` that a term of a reduction runs along. They must be in range.
AxisSet axes_of(const syntax::Term& term, const Shape& shape);

/// How many elements lie along those axes.
std::int64_t length_along(AxisSet axes, const Shape& shape);

/// `shape` with those axes cut to a length of 1.
Shape collapsed(AxisSet axes, Shape shape);

/// A shape or strides, with those axes left out.
std::vector<std::int64_t> without(AxisSet axes, const std::vector<std::int64_t>& items);

/// The shape of each term that some outputs need.
class TermShapes {
 public:
  /// Null for an input without axes.
  using InputShape = std::function<const Shape*(std::uint32_t name)>;

  /// Throws for shapes that don't go together, and for an axis that is not there.
  TermShapes(const compiler::Source& source, InputShape input_shape,
             std::span<const compiler::OutputType> outputs);

  TermShapes(TermShapes&&) = default;

  [[nodiscard]] bool is_needed(syntax::TermId term) const { return needed_[term]; }
  const Shape& operator[](syntax::TermId term) const { return *shapes_[term]; }

  /// The axes of its operand that a reduction or a shift runs along. Throws if one is not there.
  [[nodiscard]] AxisSet checked_axes(syntax::TermId id) const;

  /// Such as ": the input 'x' has (3,), the input 'y' has (4,)", for the first few that a term
  /// uses.
  [[nodiscard]] std::string origins(syntax::TermId root) const;

 private:
  const Shape* shape_of(syntax::TermId id);
  const Shape* broadcast(const Shape* a, const Shape* b, syntax::TermId id);
  const Shape* reduced(syntax::TermId id);
  const Shape* intern(Shape shape, syntax::TermId id);
  [[noreturn]] void fail(syntax::TermId id, const std::string& message,
                         std::string hint = {}) const;

  compiler::Source source_;
  InputShape input_shape_;
  std::vector<bool> needed_;
  std::set<Shape> distinct_;
  std::vector<const Shape*> shapes_;  // into those, so that equal shapes have one address
};

}  // namespace cuexpr::plan
