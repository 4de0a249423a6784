// All that fitting asks of Eigen. A build without it links small_solve_absent.cpp instead.
#pragma once

#include <span>

namespace cuexpr::fitting {

/// Throws an error that says how to get it, if the build has no Eigen.
void require_solver();

/// Replaces each vector b in `sides` with the x for which (A + ridge*I) x = b. A is symmetric, with
/// A_ij = T_ij / (scales_i * scales_j), and `triangle` has T_ij for i <= j. Returns false if the
/// sum is not positive definite. There are at most `limits::parameters` scales.
bool solve_scaled(std::span<const double> triangle, std::span<const double> scales, double ridge,
                  std::span<double> sides);

}  // namespace cuexpr::fitting
