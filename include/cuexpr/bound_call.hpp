// A call that is prepared once and run many times, or captured in a CUDA graph.
#pragma once

#include <cuexpr/devices.hpp>
#include <cuexpr/options.hpp>

#include <memory>

namespace cuexpr {

namespace detail {
class BoundState;
}

/// A call with everything checked, compiled and uploaded, and pinned to one strategy. It keeps the
/// addresses of its arrays and the values of its scalars. `Formula::bind` makes one.
///
/// With all arrays on the device, a run is only its kernel launches, and can be captured in a CUDA
/// graph, which must not outlive this object. The exception is a look-up in a table of integers
/// whose positions must be checked, for which each run waits. If it `has_resources`, runs must not
/// overlap, since they share temporary memory. The stream that it was bound with must then outlive
/// it, and its memory is freed in that stream's order.
class BoundCall {
 public:
  BoundCall(BoundCall&&) noexcept;
  BoundCall& operator=(BoundCall&&) noexcept;
  ~BoundCall();

  /// Runs on the stream that it was bound with.
  void operator()() const;
  /// Runs on another stream. Ordering that after the binding, and before the end of this object,
  /// is the caller's job.
  void operator()(Stream stream) const;

  [[nodiscard]] CallInfo info() const noexcept;
  /// False if a run is only launches of the interpreter, with no memory of their own.
  [[nodiscard]] bool has_resources() const noexcept;

 private:
  friend class Formula;
  explicit BoundCall(std::unique_ptr<const detail::BoundState> state);

  std::unique_ptr<const detail::BoundState> state_;
};

}  // namespace cuexpr
