// Seeded random shapes, and jobs over them.
#pragma once

#include <cstddef>
#include <string>

#include "conformance/harness/array_job.hpp"
#include "conformance/reference/reductions.hpp"

namespace cuexpr::conformance {

/// Short axes and axes near a tile's size, with `least` to `most` elements in all. It may be empty,
/// or have no axes, if `least` is 0.
Shape random_shape(Random& random, std::size_t least, std::size_t most);

/// The call of `reduction` on the expression `operand`.
/// Mostly one, and none if the shape has none.
Axes random_axes(Random& random, const Shape& shape);

std::string to_text(const Reduction& reduction, const std::string& operand);

/// Takes the formula of `flat`, and gives its arrays shapes that broadcast to `shape`.
void fill_from(ArrayJob& job, const Job& flat, const Shape& shape, double wild_share);

/// The same, with its outputs too, of which most are stretched to `shape`.
void fill_with_outputs_from(ArrayJob& job, const Job& flat, const Shape& shape, double wild_share);

/// Statements that reduce, and combine, inputs that broadcast to `shape` and each other's results.
void fill_with_reductions(ArrayJob& job, const Shape& shape);

/// Two outputs, each somewhere in the memory of two inputs.
void fill_with_overlaps(ArrayJob& job, const Shape& shape, bool reduces);

}  // namespace cuexpr::conformance
