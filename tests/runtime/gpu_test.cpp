// Device memory, streams and staging. These need the CUDA runtime's header as well as a GPU.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "refusal.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

using Floats = std::vector<float>;

struct OwnStream {
  OwnStream() { REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { cudaStreamDestroy(stream); }

  Stream stream = nullptr;
};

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

TEST_CASE("a call queues its work on the caller's stream and returns") {
  if (!gpu_or_skip()) return;
  std::string long_text = "x";
  for (int term = 0; term < 10'000; ++term) long_text += "+1";
  for (const auto& [text, gain] : {std::pair<std::string, float>{"x+1", 1}, {long_text, 10'000}}) {
    const OwnStream own;
    DeviceArray<float> x{Floats{0}, own.stream};
    Formula{text}.evaluate({{"x", x}}, x, {.stream = own.stream});  // loads the kernels
    synchronize(own.stream);

    // A graph takes only what is queued on its stream, and its capture fails on any wait.
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    REQUIRE(cudaStreamBeginCapture(own.stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    Formula{text}.evaluate({{"x", x}}, x, {.stream = own.stream});
    REQUIRE(cudaStreamEndCapture(own.stream, &graph) == cudaSuccess);
    CHECK(x.to_host() == Floats{gain});
    REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
    CHECK(cudaGraphLaunch(runnable, own.stream) == cudaSuccess);
    CHECK(x.to_host() == Floats{2 * gain});
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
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
