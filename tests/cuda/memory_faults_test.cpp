// Each allocation of a call fails in turn. The call must say so, or give its usual result by other
// means; it must leak nothing; and the next call must work.
#include <doctest/doctest.h>
#include <cuexpr/batch.hpp>
#include <cuexpr/cuexpr.hpp>

#include <deque>
#include <functional>
#include <string>

#include "api/gpu_tools.hpp"
#include "api/refusal.hpp"
#include "api/values.hpp"
#include "backend/cuda/staging/buffers.hpp"
#include "cuda/faults.hpp"
#include "cuda/faults_kernel.hpp"
#include "support/gpu.hpp"
#include "support/live_values.hpp"

namespace cuexpr::testing {
namespace {

using Call = std::function<Doubles()>;

/// Takes the library's idle pinned buffers, so that its next call must allocate.
void borrow_idle_buffers(std::deque<cuda::StagingBuffer>& borrowed) {
  const Injection injection{Fault::PinnedMemory, 0};
  const auto borrow_all = [&] {
    while (!Injection::has_struck()) borrowed.emplace_back();
  };
  CHECK_THROWS_AS(borrow_all(), Error);
  CHECK(holdings().pinned_allocations.load() == std::ssize(borrowed));
}

/// A staging buffer has one stream and one pinned buffer.
int streams_outside_buffers() { return holdings().streams - holdings().pinned_allocations; }

/// The library keeps one stream for batches' code, from the first batch on.
int batch_streams = 0;

/// `make` gives a call with fresh objects. Returns how many failures it got round.
int fail_each(Fault kind, const std::function<Call()>& make) {
  use_fake_nvrtc();
  const int allocations = holdings().device_allocations;
  const Doubles expected = make()();
  CHECK(streams_outside_buffers() == batch_streams);
  std::deque<cuda::StagingBuffer> borrowed;
  int fallbacks = 0;
  for (int spared = 0;; ++spared) {
    CAPTURE(spared);
    if (kind == Fault::PinnedMemory) borrow_idle_buffers(borrowed);
    Call call = make();
    try {
      const Injection injection{kind, spared};
      const Doubles result = call();  // outside CHECK, which would catch its error
      CHECK(first_difference(result, expected) == "");
      if (!Injection::has_struck()) {
        CHECK(spared > 0);
        return fallbacks;
      }
      ++fallbacks;
    } catch (const Error& error) {
      INFO(error.message());
      REQUIRE(Injection::has_struck());
      CHECK(error.kind() == ErrorKind::OutOfMemory);
      CHECK(error.message().find("out of memory") != std::string::npos);
    }
    CHECK(first_difference(call(), expected) == "");
    call = nullptr;
    CHECK(holdings().device_allocations.load() == allocations);
    CHECK(streams_outside_buffers() == batch_streams);
  }
}

/// Two inputs and an output, at one place. They are made within a call, and so can fail too.
class Arrays {
 public:
  static constexpr std::int64_t rows = 40'000;

  Arrays(Place place, std::size_t results) : place_(place), result_(results, -1) {}

  Inputs inputs() { return {{"x0", view(x0_, x0_on_device_)}, {"x1", view(x1_, x1_on_device_)}}; }
  ArrayView output() { return view(result_, result_on_device_); }
  [[nodiscard]] Doubles result() const {
    return place_ == Place::Host ? result_ : result_on_device_.to_host();
  }

 private:
  ArrayView view(Doubles& values, DeviceArray<double>& copy) const {
    if (place_ == Place::Host) return values;
    if (copy.empty()) copy = DeviceArray<double>{values};
    return copy;
  }

  Place place_;
  Doubles x0_ = noise(rows, 1);
  Doubles x1_ = noise(rows, 2);
  Doubles result_;
  DeviceArray<double> x0_on_device_;
  DeviceArray<double> x1_on_device_;
  DeviceArray<double> result_on_device_;
};

/// Calls `test` for each kind of allocation that arrays at each place need.
void for_each_need(const std::function<void(Fault, Place)>& test) {
  if (!gpu_or_skip()) return;
  SUBCASE("device memory, device arrays") { test(Fault::DeviceMemory, Place::Device); }
  SUBCASE("device memory, host arrays") { test(Fault::DeviceMemory, Place::Host); }
  SUBCASE("pinned memory") { test(Fault::PinnedMemory, Place::Host); }
}

constexpr int threads = 2;

// It needs a process that has not made the pool yet.
TEST_CASE("making the pool" * doctest::test_suite("first_call") * doctest::skip()) {
  if (!gpu_or_skip()) return;
  Doubles x{1, 2};
  const auto twice = [&] { Formula{"2*x"}.evaluate({{"x", x}}, x, {.device = Device::Gpu}); };
  const Injection injection{Fault::DeviceMemory, 0};
  check_refused(ErrorKind::OutOfMemory, {"cudaMemPoolCreate", "out of memory"}, twice);
  twice();
  CHECK(x == Doubles{2, 4});
}

TEST_CASE("evaluate and bind") {
  for_each_need([](Fault kind, Place place) {
    for (const std::string& text : {with_live_values(30), std::string{"x1 * (x0 - mean(x0*x1))"}}) {
      for (const Dispatch dispatch : every_strategy) {
        for (const bool binds : {false, true}) {
          INFO(text.substr(0, 30), ", strategy ", static_cast<int>(dispatch), ", binds ", binds);
          fail_each(kind, [&] {
            return [&, formula = Formula{text}] {
              const CallOptions options{.dispatch = dispatch, .threads = threads};
              Arrays arrays{place, Arrays::rows};
              if (binds) {
                formula.bind(arrays.inputs(), arrays.output(), options)();
              } else {
                formula.evaluate(arrays.inputs(), arrays.output(), options);
              }
              return arrays.result();
            };
          });
        }
      }
    }
  });
}

TEST_CASE("DeviceArray and DeviceFunction") {
  if (!gpu_or_skip()) return;
  const Formula formula{"x0*x1 + 1"};
  CHECK(call_in_kernel(formula, 2, 3) == 7);
  fail_each(Fault::DeviceMemory,
            [&] { return [&] { return Doubles{call_in_kernel(formula, 2, 3)}; }; });
}

TEST_CASE("a batch's values and losses") {
  const std::vector<std::string> texts{"x0 + x1", "sin(x0)", with_live_values(30)};
  const CallOptions options{.device = Device::Gpu, .threads = threads};
  for_each_need([&](Fault kind, Place place) {
    batch_streams = 1;
    fail_each(kind, [&] {
      return [&, batch = Batch{texts}] {
        Arrays arrays{place, texts.size() * Arrays::rows};
        batch.evaluate(arrays.inputs(), arrays.output(), {}, options);
        return arrays.result();
      };
    });
    fail_each(kind, [&] {
      return [&, batch = Batch{texts}] {
        Arrays arrays{place, texts.size()};
        const Inputs inputs = arrays.inputs();
        batch.loss(inputs, std::get<ArrayView>(inputs[1].value), arrays.output(), {}, {}, options);
        return arrays.result();
      };
    });
  });
}

TEST_CASE("fit, which stages host arrays that find no room") {
  const CallOptions options{.device = Device::Gpu, .threads = threads};
  const Formula model{"a*x0 + b"};
  for_each_need([&](Fault kind, Place place) {
    const int fallbacks = fail_each(kind, [&] {
      return [&] {
        Arrays arrays{place, 0};
        const Inputs inputs = arrays.inputs();
        return fit(model, inputs, std::get<ArrayView>(inputs[1].value), {{"a", 1}, {"b", 1}},
                   {.max_iterations = 3}, options)
            .values;
      };
    });
    CHECK((fallbacks > 0) == (place == Place::Host));
  });
}

TEST_CASE("a batch's fit") {
  const CallOptions options{.device = Device::Gpu, .threads = threads};
  const Doubles start{1};
  for_each_need([&](Fault kind, Place place) {
    batch_streams = 1;
    fail_each(kind, [&] {
      return [&, batch = Batch{{"a*x0", "x0 + a"}, {.parameters = {"a"}}}] {
        Arrays arrays{place, 0};
        const Inputs inputs = arrays.inputs();
        const BatchFit found = batch.fit(inputs, std::get<ArrayView>(inputs[1].value), start,
                                         {.max_iterations = 2}, options);
        return Doubles{found.results[0].values[0], found.results[1].values[0]};
      };
    });
  });
}

}  // namespace
}  // namespace cuexpr::testing
