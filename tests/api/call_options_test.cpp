// Threads, the memory bound, progress and cancelling, for host arrays on either device.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "refusal.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

using Progress = std::function<bool(double)>;

class Calls {
 public:
  explicit Calls(Device device) : device_(device) {
    standardise_.evaluate({{"x", x_}}, expected_, {.device = Device::Cpu, .threads = 1});
  }

  /// Several passes, whose result is checked.
  void run_short(Progress progress = {}) {
    Doubles out(x_.size());
    standardise_.evaluate({{"x", x_}}, out, options(std::move(progress)));
    CHECK(first_difference(out, expected_) == "");
  }

  /// Seconds of work on any device, unless it is stopped.
  void run_long(Progress progress) {
    const ArrayView repeated{x_.data(), {4096, std::ssize(x_)}, Place::Host, {0, sizeof(double)}};
    double sum = 0;
    Formula{"sum(sqrt(x))"}.evaluate({{"x", repeated}}, {&sum, {}, Place::Host},
                                     options(std::move(progress)));
  }

 private:
  [[nodiscard]] CallOptions options(Progress progress) const {
    return {
        .device = device_, .threads = 2, .working_bytes = 1 << 20, .progress = std::move(progress)};
  }

  Device device_;
  Formula standardise_{"(x - mean(x)) / std(x)"};
  Doubles x_ = noise(1'000'001, 1);
  Doubles expected_ = Doubles(x_.size());
};

/// The reports of one call, which it cancels after `most` of them.
struct Log {
  bool operator()(double done) {
    on_callers_thread = on_callers_thread && std::this_thread::get_id() == caller;
    reports.push_back(done);
    return reports.size() < most;
  }

  void check() const {
    REQUIRE(!reports.empty());
    CHECK(on_callers_thread);
    CHECK(std::ranges::is_sorted(reports));
    CHECK(reports.front() >= 0);
    CHECK(reports.back() <= 1);
  }

  std::size_t most = SIZE_MAX;
  Doubles reports{};
  std::thread::id caller = std::this_thread::get_id();
  bool on_callers_thread = true;
};

void check_progress(Device device) {
  Calls calls{device};
  Log whole;
  calls.run_short(std::ref(whole));
  whole.check();

  for (const std::size_t most : {1, 5}) {
    Log stopped{.most = most};
    check_refused(ErrorKind::Cancelled, {"cancel"}, [&] { calls.run_long(std::ref(stopped)); });
    stopped.check();
    CHECK(stopped.reports.size() == most);
    calls.run_short();
  }

  const auto throw_midway = [](double done) {
    if (done > 0) throw std::domain_error{"the caller's own"};
    return true;
  };
  CHECK_THROWS_AS(calls.run_long(throw_midway), std::domain_error);
  calls.run_short();
}

TEST_SUITE("host") {
  TEST_CASE("a negative thread count and a bound under 1 MiB are refused") {
    Doubles x{1, 2};
    const Formula formula{"2*x"};
    check_refused(ErrorKind::Argument, {"threads"},
                  [&] { formula.evaluate({{"x", x}}, x, {.threads = -1}); });
    check_refused(ErrorKind::Argument, {"working_bytes"},
                  [&] { formula.evaluate({{"x", x}}, x, {.working_bytes = (1 << 20) - 1}); });
    formula.evaluate({{"x", x}}, x, {.threads = 100'000, .working_bytes = 1 << 20});
    CHECK(x == Doubles{2, 4});
  }

  TEST_CASE("even a tiny call can be cancelled") {
    Doubles x{1, 2};
    check_refused(ErrorKind::Cancelled, {"cancel"}, [&] {
      Formula{"2*x"}.evaluate({{"x", x}}, x, {.progress = [](double /*done*/) { return false; }});
    });
  }

  TEST_CASE("the CPU reports progress, stops when told to, and then works again") {
    check_progress(Device::Cpu);
  }
}

TEST_SUITE("gpu") {
  TEST_CASE("the GPU reports progress, stops when told to, and then works again") {
    if (gpu_or_skip()) check_progress(Device::Gpu);
  }
}

}  // namespace
}  // namespace cuexpr::testing
