// The rows and the checks that single fits and batches of fits share.
#pragma once

#include <cuexpr/formula.hpp>

#include <optional>

#include "backend/bitmaps.hpp"
#include "fit/marquardt.hpp"

namespace cuexpr::fitting {

/// The arrays of a loss or a fit, with masks in place of their bitmaps.
struct ComparedRows {
  ComparedRows(const Inputs& given_inputs, const ArrayView& given_target,
               const std::optional<ArrayView>& given_weights, const CallOptions& options)
      : bitmaps(options),
        inputs(bitmaps.of_inputs(given_inputs)),
        target(bitmaps.of_input(given_target)),
        weights(bitmaps.of_input(given_weights)) {
    bitmaps.unpack(options.stream);
  }

  backend::Bitmaps bitmaps;
  Inputs inputs;
  ArrayView target;
  std::optional<ArrayView> weights;
  plan::Comparison comparison{target, weights};
};

/// Throws unless all are finite, none is negative and some are positive.
void check_weights(const ArrayView& weights, const CallOptions& options);

/// Reads the target and the weights, which both broadcast to `rows`. `arithmetic` is Float32 or
/// Float64. Throws for weights that no fit can use. If `may_miss`, the totals are left to the first
/// pass.
Problem survey_problem(const ArrayView& target, const std::optional<ArrayView>& weights,
                       const Shape& rows, DType arithmetic, bool may_miss,
                       const CallOptions& options);

}  // namespace cuexpr::fitting
