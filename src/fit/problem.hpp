// The rows and the checks that losses and all kinds of fit share.
#pragma once

#include <cuexpr/fit.hpp>

#include <optional>
#include <vector>

#include "backend/bitmaps.hpp"
#include "backend/copying.hpp"
#include "backend/fitting.hpp"

namespace cuexpr::fitting {

/// One of the library's own small formulas, which is parsed and compiled once for the process.
Formula kept_formula(const std::string& text, std::optional<DType> dtype = {});

/// The arrays of a loss or a fit, with masks in place of their bitmaps.
struct ComparedRows {
  ComparedRows(const Inputs& given_inputs, const ArrayView& given_target,
               const std::optional<ArrayView>& given_weights, const CallOptions& options,
               const std::optional<ArrayView>& given_sigma = {});

  /// Divides the weights by the square of any sigma, in memory of its own. Throws unless every
  /// sigma is positive.
  void apply_sigma(const CallOptions& options);
  /// Throws unless all weights are finite, none is negative and some are positive, and for negative
  /// counts.
  void check_values(FitLoss loss, const CallOptions& options) const;

  backend::Bitmaps bitmaps;
  Inputs inputs;
  ArrayView target;
  std::optional<ArrayView> weights;
  std::optional<ArrayView> sigma;
  plan::Comparison comparison{target, weights};
  std::vector<backend::OwnedArray> made;
};

/// The options for a small step over one array, on the device that has it.
CallOptions beside(const ArrayView& array, const CallOptions& options);

/// Throws if any is negative. It says that `one` of them is.
void refuse_negative(const ArrayView& array, const char* one, const CallOptions& options);

/// Writes the weights, or 1, over the square of sigma, or 1. That is NaN unless sigma is positive.
void divide_weights(const std::optional<ArrayView>& weights, const std::optional<ArrayView>& sigma,
                    const ArrayView& output, const CallOptions& options);

/// Of a target and weights without missing values, which both broadcast to `rows`.
detail::fit::Totals<double> totals_of(const plan::Comparison& comparison, const Shape& rows,
                                      FitLoss loss, const CallOptions& options);

}  // namespace cuexpr::fitting
