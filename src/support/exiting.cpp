#include "support/exiting.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

namespace cuexpr::support {
namespace {

std::atomic<bool> exiting = false;
std::array<std::atomic<void (*)()>, 4> exit_actions{};
std::atomic<std::size_t> exit_action_count = 0;

/// The main thread's thread-local objects are destroyed before any exit handler runs, and before
/// any static object.
struct ExitWatcher {
  ~ExitWatcher() {
    if (gettid() != getpid()) return;
    for (const auto& stored : exit_actions) {
      if (void (*action)() = stored) action();
    }
    exiting = true;
  }
};

[[maybe_unused]] const bool main_thread_is_watched = [] {
  thread_local const ExitWatcher watcher;
  return true;
}();

}  // namespace

bool is_exiting() noexcept { return exiting; }

void at_main_exit(void (*action)()) { exit_actions.at(exit_action_count++) = action; }

}  // namespace cuexpr::support
