#include <unistd.h>

#include <atomic>

#include "cuda/api.hpp"

namespace cuexpr::cuda {
namespace {

std::atomic<bool> exiting = false;

/// The main thread's thread-local objects are destroyed before any static one.
struct ExitWatcher {
  ~ExitWatcher() {
    if (gettid() == getpid()) exiting = true;
  }
};

[[maybe_unused]] const bool main_thread_is_watched = [] {
  thread_local const ExitWatcher watcher;
  return true;
}();

}  // namespace

bool is_exiting() noexcept { return exiting; }

}  // namespace cuexpr::cuda
