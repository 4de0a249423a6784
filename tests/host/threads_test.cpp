#include "backend/host/threads.hpp"

#include <doctest/doctest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

namespace cuexpr::host {
namespace {

/// Makes all the threads take part, by having each wait for the others.
void run_on_all(int threads, const std::function<void(int)>& work) {
  std::latch arrivals{threads};
  run_on_threads(threads, [&](int thread) {
    arrivals.arrive_and_wait();
    work(thread);
  });
}

TEST_CASE("each number goes to one thread, and 0 to the caller") {
  for (const int threads : {1, 5, 2}) {
    std::vector<int> calls(threads);
    std::thread::id first;
    run_on_all(threads, [&](int thread) {
      ++calls.at(thread);
      if (thread == 0) first = std::this_thread::get_id();
    });
    CHECK(calls == std::vector(threads, 1));
    CHECK(first == std::this_thread::get_id());
  }
}

TEST_CASE("an exception on any thread reaches the caller, after the others have ended") {
  for (const int thrower : {0, 2}) {
    std::atomic<int> ended = 0;
    const auto work = [&](int thread) {
      if (thread == thrower) throw std::range_error{"thrown"};
      std::this_thread::yield();
      ++ended;
    };
    CHECK_THROWS_AS(run_on_all(3, work), std::range_error);
    CHECK(ended == 2);
  }
}

TEST_CASE("many callers can use the pool at once, and from inside their work") {
  const auto share_out = [](int tasks, const std::function<void()>& task) {
    std::atomic<int> next = 0;
    run_on_threads(3, [&](int) {
      while (next++ < tasks) task();
    });
  };
  std::atomic<int> done = 0;
  {
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
      caller = std::jthread{[&] { share_out(50, [&] { share_out(20, [&] { ++done; }); }); }};
    }
  }
  CHECK(done == 6 * 50 * 20);
}

TEST_CASE("workers block signals, and round as the caller does") {
  for (const int rounding : {FE_UPWARD, FE_TONEAREST}) {
    int blocks_interrupts[2]{};
    int roundings[2]{};
    std::fesetround(rounding);
    run_on_all(2, [&](int thread) {
      sigset_t blocked;
      pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      blocks_interrupts[thread] = sigismember(&blocked, SIGINT);
      roundings[thread] = std::fegetround();
    });
    CHECK(blocks_interrupts[0] == 0);
    CHECK(blocks_interrupts[1] == 1);
    CHECK(roundings[1] == rounding);
  }
}

#ifndef __SANITIZE_THREAD__  // it cannot follow threads in the child of a threaded process

bool is_child = false;

// A child lacks its parent's threads, so LeakSanitizer would report what only they point to.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return is_child ? 1 : 0; }

int status_of_child(const std::function<int()>& child) {
  std::fflush(nullptr);
  const pid_t process = fork();
  if (process == 0) {
    is_child = true;
    alarm(60);  // turns a hang into a failure
    std::exit(child());
  }
  int status = 0;
  REQUIRE(waitpid(process, &status, 0) == process);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int threads_that_ran(int threads) {
  std::atomic<int> count = 0;
  run_on_all(threads, [&](int) { ++count; });
  return count;
}

TEST_CASE("a forked child has a pool of its own, and can exit") {
  CHECK(threads_that_ran(3) == 3);
  CHECK(status_of_child([] { return threads_that_ran(4); }) == 4);
  CHECK(threads_that_ran(3) == 3);
}

TEST_CASE("the pool works while the process exits") {
  CHECK(status_of_child([] {
          std::atexit([] { _exit(threads_that_ran(3)); });
          return threads_that_ran(2);
        }) == 3);
}

TEST_CASE("the default count follows the affinity, which a forked child may change") {
  CHECK(thread_count(7) == 7);
  CHECK(thread_count(0) >= 1);
  CHECK(status_of_child([] {
          cpu_set_t one_core;
          CPU_ZERO(&one_core);
          CPU_SET(sched_getcpu(), &one_core);
          sched_setaffinity(0, sizeof one_core, &one_core);
          return thread_count(0);
        }) == 1);
}

#endif

}  // namespace
}  // namespace cuexpr::host
