// The one background thread that compiles hot formulas.
#pragma once

#include <functional>
#include <stop_token>

namespace cuexpr::cuda::jit {

/// Loads NVRTC on this thread, the first time, which takes about 20 ms. That cannot be left to the
/// background, where an exit would tear down a half-loaded library.
void prepare_background();

/// Queues `task` for the one background thread, or drops it if many are waiting. When the process
/// exits, the waiting tasks are dropped, and the running one is asked to stop and is waited for.
/// A task must not throw.
void run_in_background(std::function<void(const std::stop_token&)> task);

}  // namespace cuexpr::cuda::jit
