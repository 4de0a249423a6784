// What every way of calling a formula shares.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace cuexpr::python {

/// The names of a device and of a dispatch strategy.
using Tier = std::pair<std::string_view, std::string_view>;

inline Stream stream_at(std::uintptr_t handle) {
  return reinterpret_cast<Stream>(handle);  // NOLINT(performance-no-int-to-ptr)
}

CallOptions call_options(std::string_view device, std::string_view dispatch, int threads,
                         std::int64_t working_bytes);

/// Evaluates without the GIL. A signal handler that raises stops a long call.
void run(const Formula& formula, const Inputs& inputs, const Outputs& outputs, CallOptions options);

Tier tier_of(CallInfo info);
/// What this thread's last `run` used. The device's name is empty before the first.
Tier last_tier();

}  // namespace cuexpr::python
