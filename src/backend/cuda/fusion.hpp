// Decides which of a plan's line groups run as one kernel, and so splits it into steps.
#pragma once

#include <cuexpr/options.hpp>

#include <optional>
#include <span>
#include <vector>

#include "backend/cuda/device/prepared.hpp"
#include "backend/cuda/jit/line_layout.hpp"
#include "backend/cuda/jit/tiers.hpp"

namespace cuexpr::cuda {

/// One pass, the passes of a group with their line kernel, or all passes as the plan's joined one.
struct Step {
  std::span<const plan::Pass> passes;
  const plan::LineGroup* group = nullptr;
  jit::LineLayout layout{};
  jit::Ready ready{};
  std::optional<plan::Pass> joined{};
  /// Then the pass is interpreted, since a kernel of its own would only delay that one.
  bool awaits_line_kernel = false;

  /// What runs, unless it is a line kernel.
  [[nodiscard]] const plan::Pass& pass() const { return joined ? *joined : passes.front(); }
  [[nodiscard]] bool has(const plan::Pass* pass) const {
    return pass >= &passes.front() && pass <= &passes.back();
  }
};

/// The steps point into the plan. `Jit` waits for each line kernel, and `Auto` uses those that are
/// ready.
std::vector<Step> steps_of(const plan::Plan& plan, Dispatch dispatch);

/// The plan's temporary memory, or 0 if the steps keep all of it on the chip.
std::size_t temporary_bytes(const plan::Plan& plan, std::span<const Step> steps);

/// As `prepare` for a pass. The plan's temporaries must have their addresses.
Prepared prepare(const Step& step, const CallOptions& options);

}  // namespace cuexpr::cuda
