#include "backend/cuda/jit/worker.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "support/exiting.hpp"

namespace cuexpr::cuda::jit {
namespace {

using Task = std::function<void(const std::stop_token&)>;

class Worker {
 public:
  /// Never destroyed: a static destructor would run after NVRTC's own, too late to stop a compile.
  static Worker& instance() {
    static auto* const worker = [] {
      support::at_main_exit(stop_for_exit);
      may_compile_unasked();  // loads NVRTC, with its thousands of exit handlers
      std::atexit(stop_for_exit);
      return new Worker;
    }();
    return *worker;
  }

  void submit(Task task) {
    constexpr std::size_t most_waiting = 16;
    const std::scoped_lock lock{mutex_};
    if (closed_ || support::is_exiting() || tasks_.size() >= most_waiting) return;
    if (!thread_.joinable()) {
      process_ = getpid();
      thread_ = std::jthread{[this](const std::stop_token& stop) { serve(stop); }};
    }
    tasks_.push_back(std::move(task));
    has_tasks_.notify_all();
  }

 private:
  static void stop_for_exit() { instance().stop(); }

  void stop() {
    if (process_ != getpid()) return;  // there is no thread yet, or this is a forked child
    std::jthread stopping;             // stops and joins, after the lock is released
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    tasks_.clear();
    stopping = std::move(thread_);
  }

  void serve(const std::stop_token& stop) {
    while (const Task task = next_task(stop)) {
      std::jthread renewer;
      try {
        renewer = std::jthread{[this](const std::stop_token& done) { renew_exit_handler(done); }};
      } catch (const std::system_error&) {
        continue;  // the program stays interpreted, and asks again
      }
      task(stop);
    }
  }

  /// When a thread other than the main one calls `exit`, only a handler can stop the compile, and
  /// handlers run last first. NVRTC and the driver register theirs as each part is first used, and
  /// tell nobody. So ours is registered again and again, until those parts have long been seen.
  void renew_exit_handler(const std::stop_token& done) {
    constexpr int most_renewals = 20'000;
    for (bool is_last = false; !is_last && renewals_ < most_renewals; ++renewals_) {
      std::this_thread::sleep_for(std::chrono::microseconds{50});
      is_last = done.stop_requested();
      std::atexit(stop_for_exit);
    }
  }

  Task next_task(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    if (!has_tasks_.wait(lock, stop, [this] { return !tasks_.empty(); })) return nullptr;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<Task> tasks_;
  std::jthread thread_;
  std::atomic<pid_t> process_ = 0;
  int renewals_ = 0;
  bool closed_ = false;
};

}  // namespace

void prepare_background() { Worker::instance(); }

void run_in_background(Task task) { Worker::instance().submit(std::move(task)); }

}  // namespace cuexpr::cuda::jit
