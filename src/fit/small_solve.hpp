// The small linear systems of a fit's steps. This is all that the library asks of Eigen.
#pragma once

#include <span>

namespace cuexpr::fitting {

/// Replaces each vector b in `sides` with the x for which (A + ridge*I) x = b. A is symmetric, with
/// A_ij = T_ij / (scales_i * scales_j), and `triangle` has T_ij for i <= j. Returns false if the
/// sum is not positive definite. There are at most `limits::parameters` scales.
bool solve_scaled(std::span<const double> triangle, std::span<const double> scales, double ridge,
                  std::span<double> sides);

}  // namespace cuexpr::fitting
