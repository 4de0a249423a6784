#include "fit/problem.hpp"

#include <cuexpr/error.hpp>

#include <limits>

namespace cuexpr::fitting {
namespace {

ArrayView spread(const ArrayView& array, const Shape& shape) {
  Strides strides(shape.size());
  const std::size_t added = shape.size() - array.shape().size();
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    if (array.shape()[axis] != 1) strides[added + axis] = array.strides()[axis];
  }
  return {array.data(), array.dtype(), shape, array.place(), strides};
}

}  // namespace

Problem survey_problem(const ArrayView& target, const std::optional<ArrayView>& weights,
                       const Shape& rows, DType arithmetic, const CallOptions& options) {
  Problem problem;
  problem.epsilon = arithmetic == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
  const auto scalar = [](double& value) { return ArrayView{&value, {}, Place::Host}; };
  const ArrayView y = spread(target, rows);
  if (!weights) {
    problem.rows = problem.total_weight = static_cast<double>(y.size());
    Formula{"sum(y*y)", {DType::Float64}}.evaluate({{"y", y}}, scalar(problem.target_squares),
                                                   options);
    return problem;
  }
  double unusable = 0;
  const Formula sums{
      "rows = sum(w != 0); total = sum(w); squares = sum(w != 0 ? w*y*y : 0)\n"
      "unusable = sum(not (0 <= w < inf))",
      {DType::Float64}};
  sums.evaluate({{"y", y}, {"w", spread(*weights, rows)}},
                {{"rows", scalar(problem.rows)},
                 {"total", scalar(problem.total_weight)},
                 {"squares", scalar(problem.target_squares)},
                 {"unusable", scalar(unusable)}},
                options);
  if (unusable > 0) throw Error{ErrorKind::Value, "a weight is negative, infinite or NaN"};
  if (problem.rows == 0) throw Error{ErrorKind::Value, "every weight is zero"};
  return problem;
}

}  // namespace cuexpr::fitting
