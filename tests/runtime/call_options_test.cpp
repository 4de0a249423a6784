// Threads, the memory bound, progress and cancelling, for host arrays on either device.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "refusal.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

using Progress = std::function<bool(double)>;

/// Makes the next report due as soon as some work is done.
void outlast_report_interval() { std::this_thread::sleep_for(std::chrono::milliseconds{25}); }

class LongCall {
 public:
  LongCall(Device device, const std::string& text) : device_(device), formula_(text) {
    formula_.evaluate({{"x", x_}}, expected_, {.device = Device::Cpu, .threads = 1});
  }

  /// Runs to the end, unless `progress` stops it, and checks the result.
  void run(Progress progress = {}) {
    Doubles out(x_.size());
    formula_.evaluate({{"x", x_}}, out,
                      {.device = device_,
                       .dispatch = device_ == Device::Gpu ? Dispatch::Switch : Dispatch::Auto,
                       .threads = 2,
                       .working_bytes = 1 << 20,
                       .progress = std::move(progress)});
    CHECK(first_difference(out, expected_) == "");
  }

 private:
  Device device_;
  Formula formula_;
  Doubles x_ = noise(3'000'001, 1);
  Doubles expected_ = Doubles(x_.size());
};

void check_reports(LongCall& call) {
  Doubles reports;
  bool on_callers_thread = true;
  call.run([&, caller = std::this_thread::get_id()](double done) {
    on_callers_thread = on_callers_thread && std::this_thread::get_id() == caller;
    reports.push_back(done);
    if (reports.size() < 5) outlast_report_interval();
    return true;
  });
  REQUIRE(!reports.empty());
  CHECK(on_callers_thread);
  CHECK(std::ranges::is_sorted(reports));
  CHECK(reports.front() >= 0);
  CHECK(reports.back() <= 1);
}

/// `stop` is called at the first report, and in another call at the first report of some work.
void check_stopped(LongCall& call, const std::function<bool()>& stop,
                   const std::function<void(const std::function<void()>&)>& check_thrown) {
  check_thrown([&] { call.run([&](double /*done*/) { return stop(); }); });
  call.run();
  check_thrown([&] {
    call.run([&](double done) {
      if (done > 0) return stop();
      outlast_report_interval();
      return true;
    });
  });
  call.run();
}

void check_progress(Device device) {
  for (const std::string text : {"sqrt(x)/3", "(x - mean(x)) / std(x)"}) {
    CAPTURE(text);
    LongCall call{device, text};
    check_reports(call);
    check_stopped(
        call, [] { return false; },
        [](const auto& run) { check_refused(ErrorKind::Cancelled, {"cancel"}, run); });
    check_stopped(
        call, []() -> bool { throw std::domain_error{"the caller's own"}; },
        [](const auto& run) { CHECK_THROWS_AS(run(), std::domain_error); });
  }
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
