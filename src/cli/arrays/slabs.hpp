// Evaluating a request piece by piece, so that no result has to fit in memory.
#pragma once

#include "cli/request.hpp"

#include <cuexpr/formula.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cuexpr::cli {

struct NamedResult {
  std::string name;
  ResultInfo info;
};

/// Takes the next elements of each result, as contiguous arrays of one shape or without axes. One
/// that may be missing has a mask.
/// It is called in order and one call at a time, but perhaps on another thread.
using SlabSink = std::function<void(const Outputs& slab)>;

/// A request with its files open. Ranges are filled only a slab at a time.
class SlabEvaluator {
 public:
  /// Is told the share of the work that is done.
  using Progress = std::function<void(double)>;

  SlabEvaluator(const Request& request, CallOptions options);

  /// The type and shape of each of the request's outputs.
  [[nodiscard]] std::vector<NamedResult> results() const;

  /// Whether the result's elements come faster in Fortran order, as its inputs are in that order.
  [[nodiscard]] bool prefers_fortran_order(const NamedResult& result) const;

  /// Gives every element to `sink`. The results that have axes must have one shape.
  void evaluate(const std::vector<NamedResult>& results, bool fortran_order, const SlabSink& sink,
                const Progress& progress) const;

 private:
  /// A formula without reductions, and just the inputs that it reads.
  struct Step {
    Formula formula;
    Inputs inputs;
    CallOptions options;
  };

  /// Null unless the input is a range.
  [[nodiscard]] const Range* range_of(const Input& input) const;
  /// Computes the reductions' parts, in scratch space, and sets `device` to the one that did.
  std::vector<io::HostArray> fold(const Formula& formula, const std::vector<std::string>& parts,
                                  Device& device, const Progress& progress) const;
  void evaluate_whole(const std::vector<NamedResult>& results, bool fortran_order,
                      const SlabSink& sink, const Progress& progress) const;
  /// Those that the outputs read, with the ranges filled.
  Inputs whole_inputs(const Formula& formula, const std::vector<std::string>& outputs,
                      std::vector<io::HostArray>& filled_ranges) const;
  void map_slabs(const Step& step, const std::vector<NamedResult>& results, bool fortran_order,
                 const SlabSink& sink, const Progress& progress) const;

  const Request& request_;
  CallOptions options_;
  LoadedInputs loaded_;  // a range has its shape but no values
  std::map<std::string, const Range*> ranges_;
};

}  // namespace cuexpr::cli
