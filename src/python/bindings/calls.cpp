#include "calls.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "arrays.hpp"

namespace cuexpr::python {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 3> device_names{"auto", "gpu", "cpu"};
constexpr std::array<std::string_view, 5> dispatch_names{"auto", "switch", "pointers", "virtual",
                                                         "jit"};
constexpr std::array<std::string_view, 2> loss_names{"mse", "mae"};
constexpr std::array<std::string_view, 5> fit_loss_names{"linear", "huber", "soft_l1", "cauchy",
                                                         "poisson"};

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

FormulaOptions formula_options(const nb::dict& constants, std::optional<std::string_view> dtype,
                               bool fast) {
  FormulaOptions options{.dtype = dtype ? dtype_named(*dtype) : std::nullopt, .fast = fast};
  for (const auto [key, value] : constants) {
    const auto name = nb::cast<std::string>(key);
    options.constants.emplace(name, read_number(value, name).value());
  }
  return options;
}

CallOptions call_options(std::string_view device, std::string_view dispatch, int threads,
                         std::int64_t working_bytes) {
  return {.device = choose<Device>("device", device, device_names),
          .dispatch = choose<Dispatch>("dispatch", dispatch, dispatch_names),
          .threads = threads,
          .working_bytes = static_cast<std::size_t>(std::max<std::int64_t>(working_bytes, 0))};
}

Loss loss_named(std::string_view name) { return choose<Loss>("loss", name, loss_names); }

FitLoss fit_loss_named(std::string_view name) {
  return choose<FitLoss>("loss", name, fit_loss_names);
}

Interruptible::Interruptible(CallOptions& options) {
  // The time is kept here, since a call of many passes copies its options for each.
  options.progress = [this](double) {
    // Taking the GIL from a busy thread takes 5 ms, so it is done rarely.
    constexpr std::chrono::milliseconds interval{100};
    const Clock::time_point now = Clock::now();
    if (now < due_) return true;
    if (due_ != Clock::time_point{}) released_.check_signals();
    due_ = now + interval;
    return true;
  };
}

CallInfo run(const Formula& formula, const Inputs& inputs, const Outputs& outputs,
             CallOptions options) {
  Interruptible released{options};
  const CallInfo info = formula.evaluate(inputs, outputs, options);
  record(info);
  return info;
}

void record(CallInfo info) { last = tier_of(info); }

Tier tier_of(CallInfo info) {
  return {device_names[static_cast<std::size_t>(info.device)],
          dispatch_names[static_cast<std::size_t>(info.dispatch)]};
}

Tier last_tier() { return last; }

}  // namespace cuexpr::python
