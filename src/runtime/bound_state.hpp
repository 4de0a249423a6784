#pragma once

#include <cuexpr/formula.hpp>

#include <memory>
#include <optional>
#include <vector>

#include "backend/cuda/device/prepared.hpp"
#include "plan/plan.hpp"

namespace cuexpr::detail {

/// The body of a BoundCall.
class BoundState {
 public:
  BoundState(std::shared_ptr<const FormulaState> formula, Inputs inputs, Outputs outputs,
             const CallOptions& options);
  BoundState(const BoundState&) = delete;
  BoundState& operator=(const BoundState&) = delete;
  ~BoundState();

  void run(Stream stream) const;
  /// With the device and the strategy settled.
  [[nodiscard]] const CallOptions& options() const { return options_; }

 private:
  // The plan points into these three.
  std::shared_ptr<const FormulaState> formula_;
  Inputs inputs_;
  Outputs outputs_;

  CallOptions options_;
  plan::Plan plan_;
  std::optional<int> gpu_;
  bool is_on_device_ = false;
  DeviceBuffer temporaries_;
  std::vector<cuda::Prepared> prepared_;
};

}  // namespace cuexpr::detail
