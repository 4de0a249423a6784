#include "fit/problem.hpp"

#include <cuexpr/error.hpp>

#include <limits>

#include "plan/shapes.hpp"

namespace cuexpr::fitting {

void check_weights(const ArrayView& weights, const CallOptions& options) {
  bool are_usable = false;
  bool any_counts = false;
  Formula{"v = coalesce(w, 0); usable = all(0 <= v < inf); counts = any(v)"}.evaluate(
      {{"w", weights}},
      {{"usable", {&are_usable, {}, Place::Host}}, {"counts", {&any_counts, {}, Place::Host}}},
      options);
  if (!are_usable) throw Error{ErrorKind::Value, "a weight is negative, infinite or NaN"};
  if (!any_counts)
    throw Error{ErrorKind::Value, weights.has_validity() ? "every weight is zero or missing"
                                                         : "every weight is zero"};
}

Problem survey_problem(const ArrayView& target, const std::optional<ArrayView>& weights,
                       const Shape& rows, DType arithmetic, bool may_miss,
                       const CallOptions& options) {
  Problem problem;
  problem.epsilon = arithmetic == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
  if (weights) check_weights(*weights, options);
  if (may_miss) return problem;
  const auto scalar = [](double& value) { return ArrayView{&value, {}, Place::Host}; };
  const ArrayView y = plan::broadcast_view(target, rows);
  if (!weights) {
    problem.rows = problem.total_weight = static_cast<double>(y.size());
    Formula{"sum(y*y)", {DType::Float64}}.evaluate({{"y", y}}, scalar(problem.target_squares),
                                                   options);
    return problem;
  }
  const Formula sums{"rows = sum(w != 0); total = sum(w); squares = sum(w != 0 ? w*y*y : 0)",
                     {DType::Float64}};
  sums.evaluate({{"y", y}, {"w", plan::broadcast_view(*weights, rows)}},
                {{"rows", scalar(problem.rows)},
                 {"total", scalar(problem.total_weight)},
                 {"squares", scalar(problem.target_squares)}},
                options);
  return problem;
}

}  // namespace cuexpr::fitting
