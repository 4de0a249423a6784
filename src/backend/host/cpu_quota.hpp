// Reads a container's CPU limit, so that the pool doesn't start more threads than can run.
#pragma once

#include <optional>
#include <string>

namespace cuexpr::host {

/// How many cores' time the process's control groups allow it, rounded up, if they set a limit.
/// `root` is put in front of the paths /proc and /sys.
std::optional<int> cpu_quota(const std::string& root = {});

}  // namespace cuexpr::host
