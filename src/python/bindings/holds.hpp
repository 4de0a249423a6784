// Tells when the GPU is done with a call's arrays. `_arrays/holding.py` keeps their memory so long.
#pragma once

#include <cuexpr/detail/stream_event.hpp>

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace cuexpr::python {

namespace nb = nanobind;

/// Lasts until the work that is queued on a stream is done. Its members need the GIL, which makes
/// all but `wait` atomic.
class Hold {
 public:
  Hold(const nb::list& arrays, int gpu, std::uintptr_t stream);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

  /// The quick way, for a loop. If the renewable hold still lasts, and is this thread's for these
  /// arrays and this stream, it is extended to the work that is queued now.
  static bool renew(const nb::list& arrays, int gpu, std::uintptr_t stream);

  /// Makes this the one renewable hold. The memory must already be kept for as long as it lasts.
  void make_renewable();
  /// Once this is true, it stays so.
  bool done();
  void wait() const;

 private:
  std::vector<nb::weakref> arrays_;
  int gpu_;
  std::uintptr_t stream_;
  /// The handle of the per-thread stream means another stream in each thread.
  std::thread::id thread_ = std::this_thread::get_id();
  std::unique_ptr<detail::StreamEvent> event_;
  bool is_done_ = false;
};

}  // namespace cuexpr::python
