// Reports a long call's progress, and lets the caller stop it.
#pragma once

#include <cuexpr/error.hpp>
#include <cuexpr/options.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace cuexpr::host {

/// Counts the rows that a call's threads have done, over all its passes, and tells the caller.
class Progress {
 public:
  Progress(const CallOptions& options, double rows) : tell_(options.progress), rows_(rows) {}

  /// From any thread.
  void add(std::int64_t rows) { done_.fetch_add(rows, std::memory_order_relaxed); }

  /// From the caller's thread, as often as is convenient. Throws if the caller cancels.
  void report() {
    if (!tell_ || Clock::now() < next_) return;
    if (!tell_(static_cast<double>(done_.load(std::memory_order_relaxed)) / std::max(rows_, 1.0))) {
      throw Error{ErrorKind::Cancelled, "the call was cancelled", "its outputs are partly written"};
    }
    next_ = Clock::now() + interval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{20};

  const std::function<bool(double)>& tell_;
  double rows_;
  std::atomic<std::int64_t> done_ = 0;
  Clock::time_point next_{};
};

}  // namespace cuexpr::host
