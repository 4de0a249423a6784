#include "backend/host/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "backend/host/cpu_quota.hpp"
#include "support/per_process.hpp"

namespace cuexpr::host {
namespace {

/// Waking a sleeping thread takes about this long, so waiting awake at most doubles the cost.
constexpr std::chrono::microseconds time_awake{50};

template <class Condition>
void spin_briefly_until(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + time_awake;
  while (!condition() && std::chrono::steady_clock::now() < deadline) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

/// Keeps the process's signals away from the threads that are started while it lives. Those of a
/// fault stay open: blocking them would only bypass the application's crash handler.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// A caller never waits for a worker to become free, only for those that took its offer. So calls
/// from many threads, and from inside the work, cannot deadlock.
class Pool {
 public:
  void run(int threads, const std::function<void(int)>& work) {
    Offer offer{.work = work, .threads = threads};
    std::fegetenv(&offer.environment);
    publish(offer);
    take_part(offer, 0);
    withdraw(offer);
    if (offer.failure) std::rethrow_exception(offer.failure);
  }

 private:
  struct Offer {
    const std::function<void(int)>& work;
    int threads;
    int next_thread = 1;
    std::atomic<int> running = 0;
    std::exception_ptr failure{};
    std::fenv_t environment{};  // the caller's, so that a row rounds the same on any thread
  };

  void publish(Offer& offer) {
    std::unique_lock lock{mutex_};
    hire(offer.threads - 1);
    offers_.push_back(&offer);
    has_offers_ = true;
    const bool needs_all = offer.threads > workers_;
    lock.unlock();
    if (needs_all) {
      offered_.notify_all();
    } else {
      for (int thread = 1; thread < offer.threads; ++thread) offered_.notify_one();
    }
  }

  void withdraw(Offer& offer) {
    std::unique_lock lock{mutex_};
    close(offer);
    const auto has_ended = [&] { return offer.running == 0; };
    lock.unlock();
    spin_briefly_until(has_ended);
    lock.lock();
    ended_.wait(lock, has_ended);
  }

  void close(Offer& offer) {
    std::erase(offers_, &offer);
    has_offers_ = !offers_.empty();
  }

  void hire(int wanted) {
    if (workers_ >= wanted) return;
    const SignalsBlocked inherited_mask;
    try {
      for (; workers_ < wanted; ++workers_) std::thread{[this] { serve(); }}.detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "cuexpr");
    for (;;) {
      spin_briefly_until([this] { return has_offers_.load(); });
      std::unique_lock lock{mutex_};
      offered_.wait(lock, [this] { return !offers_.empty(); });
      Offer& offer = *offers_.front();
      const int thread = offer.next_thread++;
      if (offer.next_thread == offer.threads) close(offer);
      ++offer.running;
      lock.unlock();

      std::fesetenv(&offer.environment);
      take_part(offer, thread);

      lock.lock();
      if (--offer.running == 0) ended_.notify_all();
    }
  }

  void take_part(Offer& offer, int thread) {
    try {
      offer.work(thread);
    } catch (...) {
      const std::scoped_lock lock{mutex_};
      if (!offer.failure) offer.failure = std::current_exception();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable ended_;
  std::vector<Offer*> offers_;
  std::atomic<bool> has_offers_ = false;
  int workers_ = 0;
};

int usable_cores() {
  cpu_set_t allowed[8];  // one holds only 1,024 cores
  const int cores = sched_getaffinity(0, sizeof allowed, allowed) == 0
                        ? CPU_COUNT_S(sizeof allowed, allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cores, cpu_quota().value_or(cores)));
}

}  // namespace

int thread_count(int asked) {
  if (asked > 0) return asked;
  return support::once_per_process([] { return usable_cores(); });
}

void run_on_threads(int threads, const std::function<void(int thread)>& work) {
  if (threads > 1) {
    // Never destroyed, so exit has no thread to wait for.
    support::once_per_process([] { return Pool{}; }).run(threads, work);
  } else {
    work(0);
  }
}

void share_out(std::size_t count, std::size_t grain, int threads,
               const std::function<void(std::size_t index, int thread)>& work) {
  std::atomic<std::size_t> next = 0;
  const std::size_t useful = std::clamp<std::size_t>(count / grain, 1, threads);
  run_on_threads(static_cast<int>(useful), [&](int thread) {
    try {
      for (std::size_t first = 0; (first = next.fetch_add(grain)) < count;) {
        const std::size_t end = std::min(first + grain, count);
        for (std::size_t index = first; index < end; ++index) work(index, thread);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace cuexpr::host
