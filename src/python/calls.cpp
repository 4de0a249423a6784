#include "calls.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <string>

#include "gil.hpp"

namespace cuexpr::python {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 3> device_names{"auto", "gpu", "cpu"};
constexpr std::array<std::string_view, 5> dispatch_names{"auto", "switch", "pointers", "virtual",
                                                         "jit"};

thread_local Tier last;

template <class Enum>
Enum choose(const char* option, std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string hint = "use one of:";
  for (const std::string_view known : names) hint.append(" ").append(known);
  throw Error{ErrorKind::Argument,
              std::string{"unknown "} + option + " '" + std::string{name} + "'", hint};
}

}  // namespace

CallOptions call_options(std::string_view device, std::string_view dispatch, int threads,
                         std::int64_t working_bytes) {
  return {.device = choose<Device>("device", device, device_names),
          .dispatch = choose<Dispatch>("dispatch", dispatch, dispatch_names),
          .threads = threads,
          .working_bytes = static_cast<std::size_t>(std::max<std::int64_t>(working_bytes, 0))};
}

void run(const Formula& formula, const Inputs& inputs, const Outputs& outputs,
         CallOptions options) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread takes 5 ms, so it is done rarely.
  static constexpr std::chrono::milliseconds interval{100};
  WithoutGil released;
  options.progress = [&released, due = Clock::time_point{}](double) mutable {
    const Clock::time_point now = Clock::now();
    if (now < due) return true;
    if (due != Clock::time_point{}) released.check_signals();
    due = now + interval;
    return true;
  };
  last = tier_of(formula.evaluate(inputs, outputs, options));
}

Tier tier_of(CallInfo info) {
  return {device_names[static_cast<std::size_t>(info.device)],
          dispatch_names[static_cast<std::size_t>(info.dispatch)]};
}

Tier last_tier() { return last; }

}  // namespace cuexpr::python
