// The threads that the CPU back end and the staging of host arrays share.
#pragma once

#include <cstddef>
#include <functional>

namespace cuexpr::host {

/// `asked`, or if that is 0, the number of cores that the process may use.
int thread_count(int asked);

/// Calls `work(0)` on this thread, offers `work(1)` to `work(threads - 1)` to others, and returns
/// when those that began have ended. An offer that nobody has taken when `work(0)` ends is dropped,
/// so the calls must share out their work as they go. The first exception is thrown on from here.
void run_on_threads(int threads, const std::function<void(int thread)>& work);

/// Calls `work(index, thread)` for each index below `count`. Threads take `grain` at a time.
void share_out(std::size_t count, std::size_t grain, int threads,
               const std::function<void(std::size_t index, int thread)>& work);

}  // namespace cuexpr::host
