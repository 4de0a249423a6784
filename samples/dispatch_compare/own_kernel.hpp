// A kernel that a user might write round a DeviceFunction, with the formula compiled into it.
#pragma once

#include <optional>

#include "contenders.hpp"

namespace compare {

/// Nothing, after a note that says why, if the kernel cannot take the job.
std::optional<Contender> from_own_kernel(const Job& job);

}  // namespace compare
