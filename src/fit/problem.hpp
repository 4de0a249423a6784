// The checks that single fits and batches of fits share.
#pragma once

#include <cuexpr/formula.hpp>

#include <optional>

#include "fit/marquardt.hpp"

namespace cuexpr::fitting {

/// Throws unless all are finite, none is negative and some are positive.
void check_weights(const ArrayView& weights, const CallOptions& options);

/// Reads the target and the weights, which both broadcast to `rows`. `arithmetic` is Float32 or
/// Float64. Throws for weights that no fit can use.
Problem survey_problem(const ArrayView& target, const std::optional<ArrayView>& weights,
                       const Shape& rows, DType arithmetic, const CallOptions& options);

}  // namespace cuexpr::fitting
