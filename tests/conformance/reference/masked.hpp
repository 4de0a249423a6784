// Arrays with missing elements, and what the language does with them along an axis.
#pragma once

#include <cuexpr/array_view.hpp>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cuexpr::conformance::masked {

/// It also holds bools, reals and small integers, exactly.
using Complex = std::complex<double>;
using Element = std::optional<Complex>;
/// In C order.
using Elements = std::vector<Element>;

/// Each element comes from `places` earlier along the axis. Beyond the edge it is `fill`'s, or
/// without one it wraps round.
Elements moved(const Elements& elements, const Shape& shape, std::size_t axis, std::int64_t places,
               const Elements* fill);

/// Gives each element the `sum`, `mean`, `std`, `max`, `argmax` or `count` of its line.
Elements reduced(std::string_view reduction, const Elements& elements, const Shape& shape,
                 std::size_t axis);

/// Three-valued: `decider` is true for `or`, and false for `and`.
Element connected(bool decider, Element a, Element b);

double interp(double x, const Elements& xp, const Elements& fp);

double uniform(std::uint64_t seed, std::int64_t index);

}  // namespace cuexpr::conformance::masked
