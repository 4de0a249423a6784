// Makes one pass of a plan that is all one line group. Its reductions become Spread instructions,
// so an interpreter reads each line once and keeps it for all that follows.
#pragma once

#include <optional>

#include "plan/plan.hpp"

namespace cuexpr::plan {

/// One pass that does the work of all, with the same bits and no temporaries. A back end may run it
/// in their place if it can keep a whole line in one tile. Nothing if the plan has another form, or
/// if its own passes are less work.
std::optional<Pass> join_passes(const Plan& plan);

}  // namespace cuexpr::plan
