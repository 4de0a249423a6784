// Device memory, streams and staging. These need the CUDA runtime's header as well as a GPU.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "gpu_tools.hpp"
#include "refusal.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

using Floats = std::vector<float>;

TEST_CASE("a DeviceArray holds any plain data") {
  if (!gpu_or_skip()) return;
  struct Particle {
    double mass;
    std::int8_t charge;
  };
  DeviceArray<Particle> particles{std::vector<Particle>{{1.5, -1}, {2.5, 1}}};
  CHECK(particles.to_host()[1].mass == 2.5);

  particles.copy_from(std::array<Particle, 2>{{{3, 0}, {4, 2}}});
  std::array<Particle, 2> host{};
  particles.copy_to(host);
  CHECK(host[1].charge == 2);
  check_refused(ErrorKind::Shape, {"1 elements", "2 on the device"},
                [&] { particles.copy_to(host.data(), 1); });

  const Particle* memory = particles.data();
  const DeviceArray<Particle> moved = std::move(particles);
  CHECK(moved.data() == memory);
  CHECK(DeviceArray<bool>{std::array{true, false}}.to_host() == std::vector{true, false});
  CHECK(DeviceArray<float>(0).to_host().empty());
}

TEST_CASE("after running out of memory, the next call works") {
  if (!gpu_or_skip()) return;
  check_refused(ErrorKind::OutOfMemory, {"cudaMallocAsync", "out of memory"},
                [] { const DeviceArray<char> huge(2 * gpus().front().memory_bytes); });
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  DeviceArray<float> x{Floats{1, 2}};
  Formula{"x+1"}.evaluate({{"x", x}}, x);
  CHECK(x.to_host() == Floats{2, 3});
}

TEST_CASE("a host pointer given as a device array is refused") {
  if (!gpu_or_skip()) return;
  const Floats host(4);
  DeviceArray<float> out(4);
  check_refused(ErrorKind::Argument, {"'x'", "host memory"},
                [&] { Formula{"x"}.evaluate({{"x", {host.data(), {4}, Place::Device}}}, out); });
}

TEST_CASE("a device array whose elements are not aligned is refused") {
  if (!gpu_or_skip()) return;
  DeviceArray<std::uint8_t> bytes(64);
  DeviceArray<float> aligned(4);
  const Formula formula{"x"};
  for (const ArrayView& view : {ArrayView{bytes.data() + 2, DType::Float32, {4}, Place::Device},
                                ArrayView{bytes.data(), DType::Float32, {4}, Place::Device, {6}}}) {
    check_refused(ErrorKind::Argument, {"'x'"}, [&] { formula.evaluate({{"x", view}}, aligned); });
    check_refused(ErrorKind::Argument, {"output"},
                  [&] { formula.evaluate({{"x", aligned}}, view); });
  }
}

/// Nested reductions of a matrix on the device, and what the CPU makes of the same values.
struct Standardising {
  explicit Standardising(Stream stream) : x(count, stream), out(count, stream) { refill(0); }

  void refill(std::uint64_t seed) {
    Doubles values = noise(count, seed);
    x.copy_from(values);
    out.copy_from(Doubles(count));
    formula.evaluate({{"x", {values.data(), shape, Place::Host}}},
                     ArrayView{expected.data(), shape, Place::Host}, {.device = Device::Cpu});
  }
  Inputs inputs() { return {{"x", {x.data(), shape, Place::Device}}}; }
  ArrayView output() { return {out.data(), shape, Place::Device}; }
  void check() const { CHECK(first_difference(out.to_host(), expected) == ""); }

  static constexpr std::size_t count = std::size_t{301} * 701;
  Shape shape{301, 701};
  Formula formula{"(x - mean(x, axis=0)) / std(x)"};
  DeviceArray<double> x;
  DeviceArray<double> out;
  Doubles expected = Doubles(count);
};

TEST_CASE("nested reductions never wait on the host, so a graph can replay them on new data") {
  if (!gpu_or_skip()) return;
  for (const Dispatch dispatch : every_strategy) {
    CAPTURE(dispatch);
    const OwnStream own;
    Standardising job{own.stream};
    const auto evaluate = [&] {
      job.formula.evaluate(job.inputs(), job.output(),
                           {.stream = own.stream, .dispatch = dispatch});
    };
    evaluate();  // loads the kernels
    job.check();
    const CapturedGraph graph{own.stream, evaluate};
    for (const std::uint64_t seed : {1, 2}) {
      job.refill(seed);
      graph.launch();
      job.check();
    }
  }
}

TEST_CASE("reductions keep their bits when auto changes tier") {
  if (!gpu_or_skip()) return;
  Standardising job{nullptr};
  job.formula = Formula{"(x - mean(x/7, axis=1, keepdims=true)) / sum(x/3)"};
  job.refill(1);
  CHECK(job.formula.evaluate(job.inputs(), job.output()).dispatch == Dispatch::Switch);
  job.check();
  job.refill(1);
  job.formula.warm_up(job.inputs(), job.output());
  CHECK(job.out.to_host() == Doubles(job.count));
  CHECK(job.formula.evaluate(job.inputs(), job.output()).dispatch == Dispatch::Jit);
  job.check();
}

TEST_CASE("a call queues its work on the caller's stream and returns") {
  if (!gpu_or_skip()) return;
  std::string long_text = "x";
  for (int term = 0; term < 10'000; ++term) long_text += "+1";
  for (const auto& [text, gain] : {std::pair<std::string, float>{"x+1", 1}, {long_text, 10'000}}) {
    const OwnStream own;
    DeviceArray<float> x{Floats{0}, own.stream};
    Formula{text}.evaluate({{"x", x}}, x, {.stream = own.stream});  // loads the kernels
    synchronize(own.stream);

    const CapturedGraph graph{
        own.stream, [&] { Formula{text}.evaluate({{"x", x}}, x, {.stream = own.stream}); }};
    CHECK(x.to_host() == Floats{gain});
    graph.launch();
    CHECK(x.to_host() == Floats{2 * gain});
  }
}

TEST_CASE("host arrays larger than the staging buffer mix with device arrays") {
  if (!gpu_or_skip()) return;
  std::vector<std::int64_t> x(20'000'003);
  std::iota(x.begin(), x.end(), 0);
  const DeviceArray<std::int64_t> y{x};
  DeviceArray<std::int32_t> difference(x.size());
  const CallInfo info =
      Formula{"s = x+y; d = 3*x-y"}.evaluate({{"x", x}, {"y", y}}, {{"s", x}, {"d", difference}});
  CHECK(info.device == Device::Gpu);
  const std::vector<std::int32_t> downloaded = difference.to_host();
  std::size_t wrong = 0;
  for (std::size_t row = 0; row < x.size(); ++row) {
    wrong +=
        std::cmp_not_equal(x[row], 2 * row) || std::cmp_not_equal(downloaded[row], 2 * row) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace cuexpr::testing
