#include "fit/small_solve.hpp"

// A program may use another Eigen, or other flags, and must not share these instantiations.
#define Eigen cuexpr_eigen    // NOLINT(readability-identifier-naming)
#define EIGEN_DONT_VECTORIZE  // which keeps the build short, and the bits the same on every CPU
#define EIGEN_MPL2_ONLY
#define EIGEN_NO_DEBUG
#define EIGEN_NO_IO
#include <Eigen/Cholesky>

#include "syntax/limits.hpp"

namespace cuexpr::fitting {

bool solve_scaled(std::span<const double> triangle, std::span<const double> scales, double ridge,
                  std::span<double> sides) {
  // With a bound on their size, matrices are on the stack.
  constexpr int most = limits::parameters;
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, most, most>;
  const auto size = static_cast<Eigen::Index>(scales.size());
  Matrix matrix(size, size);
  auto entry = triangle.begin();
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = i; j < size; ++j) {
      matrix(i, j) = matrix(j, i) = *entry++ / scales[i] / scales[j];
    }
    matrix(i, i) += ridge;
  }
  const Eigen::LDLT<Matrix> factors{matrix};
  for (Eigen::Index i = 0; i < size; ++i) {
    if (!(factors.matrixLDLT()(i, i) > 0)) return false;
  }
  for (; !sides.empty(); sides = sides.subspan(scales.size())) {
    Eigen::Map<Eigen::VectorXd> side{sides.data(), size};
    side = factors.solve(side);
  }
  return true;
}

}  // namespace cuexpr::fitting
