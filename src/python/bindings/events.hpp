// Ordering between streams, which the library leaves to its caller.
#pragma once

#include <cuexpr/devices.hpp>

struct CUevent_st;  // NOLINT(readability-identifier-naming)

namespace cuexpr::python {

int current_gpu();
void select_gpu(int device);

/// Marks the work that is queued on a stream now.
class Event {
 public:
  Event(int device, Stream stream);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();  // NOLINT(performance-trivially-destructible): it is, only without CUDA

  /// Marks the work that is now queued on the same stream, instead. Work that a graph is capturing
  /// doesn't run now, so it leaves the mark where it is.
  void record(Stream stream);

  /// Makes later work on `stream` wait for the marked work. The host doesn't wait.
  void precede(Stream stream) const;

  /// Whether the marked work is over. Work that has failed, or that a graph captured, counts.
  [[nodiscard]] bool done() const;
  /// Sleeps until it is.
  void wait() const;

 private:
  CUevent_st* event_ = nullptr;
  int device_ = 0;
  bool is_captured_ = false;
};

}  // namespace cuexpr::python
