#include "support/per_process.hpp"

#include <pthread.h>

namespace cuexpr::support {
namespace {

constinit std::atomic<int> forks = 0;

[[maybe_unused]] const int forks_are_counted = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

int fork_count() noexcept { return forks; }

}  // namespace cuexpr::support
