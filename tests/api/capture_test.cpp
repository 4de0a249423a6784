// Calls beside a CUDA graph that someone else is capturing, and host arrays that are pinned in
// parts.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <future>
#include <optional>

#include "gpu_tools.hpp"
#include "refusal.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE("work on another thread spoils no capture") {
  if (!gpu_or_skip()) return;
  const OwnStream capturing;
  const OwnStream other;
  const Doubles x(1 << 20, 2);
  const DeviceArray<double> on_device{x, other.stream};
  DeviceArray<double> result(1, other.stream);
  const CallOptions options{.stream = other.stream, .device = Device::Gpu};

  const CapturedGraph graph{
      capturing.stream, [&] {
        std::async(std::launch::async, [&] {
          const Formula total{"sum(x)"};
          total.evaluate({{"x", on_device}}, result, options);
          CHECK(result.to_host()[0] == 1 << 21);
          total.bind({{"x", on_device}}, result, options)();
          Doubles on_host(1);
          total.evaluate({{"x", x}}, on_host, options);
          CHECK(on_host[0] == 1 << 21);
          Batch{{"2*x"}}.loss({{"x", on_device}}, on_device, result, {}, {}, options);
          CHECK(result.to_host()[0] == 4);
          CHECK(fit(Formula{"k*x"}, {{"x", x}}, x, {{"k", 3}}, {}, options).converged());
          CHECK(DeviceArray<double>(x, other.stream).size() == x.size());
        }).get();
      }};
}

TEST_CASE("a batch can be destroyed during a capture, and is refused in one") {
  if (!gpu_or_skip()) return;
  const OwnStream own;
  Doubles x{1, 2};
  DeviceArray<double> on_device{x, own.stream};
  DeviceArray<double> values(2, own.stream);
  DeviceArray<int> counts{std::vector{1, 2, 3}, own.stream};
  const CallOptions options{.stream = own.stream, .device = Device::Gpu};
  std::optional<Batch> batch{std::in_place, std::vector<std::string>{"2*x"}};
  batch->evaluate({{"x", on_device}}, values, {}, options);
  const Formula next{"x + 1"};

  const CapturedGraph graph{
      own.stream, [&] {
        check_refused(ErrorKind::Argument, {"a batch", "cannot be captured"},
                      [&] { batch->evaluate({{"x", on_device}}, values, {}, options); });
        check_refused(ErrorKind::Argument, {"host arrays", "cannot be captured"},
                      [&] { next.evaluate({{"x", x}}, x, options); });
        check_refused(ErrorKind::Argument, {"positions", "cannot be captured"}, [&] {
          Formula{"n[int32(x)]"}.evaluate({{"n", counts}, {"x", on_device}}, values, options);
        });
        batch.reset();
        next.evaluate({{"x", values}}, values, options);
      }};
  graph.launch();
  CHECK(values.to_host() == Doubles{3, 5});
}

TEST_CASE("a host array may span several pinned ranges") {
  if (!gpu_or_skip()) return;
  constexpr std::size_t part = 1 << 16;
  struct alignas(4096) Parts {
    double first[part], second[part], third[part];
  };
  const auto memory = std::make_unique<Parts>();
  const ArrayView all{memory->first, {3 * part}, Place::Host};
  const auto pin = [](double* values) {
    REQUIRE(cudaHostRegister(values, part * sizeof(double), cudaHostRegisterDefault) ==
            cudaSuccess);
  };
  pin(memory->first);
  pin(memory->third);
  const Formula next{"x + 1"};
  next.evaluate({{"x", all}}, all, {.device = Device::Gpu});
  pin(memory->second);
  next.evaluate({{"x", all}}, all, {.device = Device::Gpu});

  for (double* values : {memory->first, memory->second, memory->third}) {
    CHECK(std::count(values, values + part, 2.0) == part);
    CHECK(cudaHostUnregister(values) == cudaSuccess);
  }
}

}  // namespace
}  // namespace cuexpr::testing
