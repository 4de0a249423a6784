// Evaluating a request piece by piece, so that no result has to fit in memory.
#pragma once

#include "cli/request.hpp"

#include <cuexpr/formula.hpp>

#include <functional>
#include <string>
#include <vector>

namespace cuexpr::cli {

struct NamedResult {
  std::string name;
  ResultInfo info;
};

/// Takes the next elements of each result, as contiguous arrays of one shape or without axes.
/// It is called in order and one call at a time, but perhaps on another thread.
using SlabSink = std::function<void(const Outputs& slab)>;

/// A request with its files open. Ranges are filled only a slab at a time.
class SlabEvaluator {
 public:
  SlabEvaluator(const Request& request, CallOptions options);

  /// The type and shape of each of the request's outputs.
  [[nodiscard]] std::vector<NamedResult> results() const;

  /// Whether the result's elements come faster in Fortran order, as its inputs are in that order.
  [[nodiscard]] bool prefers_fortran_order(const NamedResult& result) const;

  /// Gives every element to `sink`. The results that have axes must have one shape.
  /// `progress` is told the share that is done.
  void evaluate(const std::vector<NamedResult>& results, bool fortran_order, const SlabSink& sink,
                const std::function<void(double)>& progress) const;

 private:
  [[nodiscard]] bool reduces(const std::vector<NamedResult>& results) const;
  void evaluate_whole(const std::vector<NamedResult>& results, const SlabSink& sink,
                      const std::function<void(double)>& progress) const;

  const Request& request_;
  CallOptions options_;
  LoadedInputs loaded_;  // in the order of the bindings; a range has its shape but no values
};

}  // namespace cuexpr::cli
