// What every way of calling a formula shares.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <nanobind/nanobind.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "gil.hpp"

namespace cuexpr::python {

/// The names of a device and of a dispatch strategy.
using Tier = std::pair<std::string_view, std::string_view>;

inline Stream stream_at(std::uintptr_t handle) {
  return reinterpret_cast<Stream>(handle);  // NOLINT(performance-no-int-to-ptr)
}

FormulaOptions formula_options(const nanobind::dict& constants,
                               std::optional<std::string_view> dtype, bool fast);
CallOptions call_options(std::string_view device, std::string_view dispatch, int threads,
                         std::int64_t working_bytes);
Loss loss_named(std::string_view name);
FitLoss fit_loss_named(std::string_view name);

/// Releases the GIL for a scope, in which a signal handler that raises stops a long call that has
/// these options.
class Interruptible {
 public:
  explicit Interruptible(CallOptions& options);

 private:
  using Clock = std::chrono::steady_clock;

  WithoutGil released_;
  Clock::time_point due_;
};

/// Gives `work(options)`, which must not touch Python's objects.
template <class Work>
auto interruptibly(CallOptions options, std::uintptr_t stream, const Work& work) {
  options.stream = stream_at(stream);
  Interruptible released{options};
  return work(options);
}

/// Evaluates interruptibly, and records the tier.
CallInfo run(const Formula& formula, const Inputs& inputs, const Outputs& outputs,
             CallOptions options);

Tier tier_of(CallInfo info);
void record(CallInfo info);
/// What this thread recorded last. The device's name is empty before the first.
Tier last_tier();

}  // namespace cuexpr::python
