// Ordering between streams, for front ends that work beside other libraries' streams.
#pragma once

#include <cuexpr/devices.hpp>

#include <memory>

namespace cuexpr::detail {

/// Marks the work that was queued on a stream when it was recorded.
class StreamEvent {
 public:
  virtual ~StreamEvent() = default;

  /// Marks the work that is now queued on the same stream, instead. Work that a graph is capturing
  /// doesn't run now, so it leaves the mark where it is.
  virtual void record(Stream stream) = 0;
  /// Makes later work on `stream` wait for the marked work. The host doesn't wait.
  virtual void precede(Stream stream) const = 0;
  /// Whether the marked work is over. Work that has failed, or that a graph captured, counts.
  [[nodiscard]] virtual bool done() const = 0;
  /// Sleeps until it is.
  virtual void wait() const = 0;
};

// These throw if there is no GPU.
std::unique_ptr<StreamEvent> record_event(int gpu, Stream stream);
int current_gpu();
void select_gpu(int gpu);

}  // namespace cuexpr::detail
