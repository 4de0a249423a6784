#include "api/gpu_tools.hpp"
#include "batch/rig.hpp"
#include "random_trees.hpp"

namespace cuexpr::testing {
namespace {

TEST_SUITE("gpu") {
  TEST_CASE("the memory of losses grows far more slowly than formulas times rows") {
    if (!gpu_or_skip()) return;
    const auto bytes_for = [](std::size_t formulas, std::size_t rows) {
      Rig rig{Place::Device, Device::Gpu};
      CountingAllocator allocator;
      rig.options.allocator = &allocator;
      const ArrayView x = rig.array(Doubles(rows, 1), DType::Float32);
      const Batch batch{std::vector<std::string>(formulas, "x + 2")};
      CHECK(rig.losses(batch, {{"x", x}}, x) == Doubles(formulas, 4));
      CHECK(allocator.bytes_held == 0);
      return allocator.most_bytes_held;
    };
    CHECK(bytes_for(20'000, 4'000'000) < 5 * bytes_for(2'000, 400'000));
  }

  TEST_CASE("a batch may be destroyed, or used on another stream, while its call is queued") {
    if (!gpu_or_skip()) return;
    Rig rig{Place::Device, Device::Gpu};
    const ArrayView x = rig.array(noise(200'000, 1), DType::Float32);
    const Inputs inputs{{"x0", x}, {"x1", x}, {"x2", x}, {"x3", x}};
    const std::vector<std::string> texts = suite::RandomTrees{1}.make(1'000);
    const Doubles expected = rig.losses(Batch{texts}, inputs, x);

    const ResultInfo info{DType::Float32, {1'000}};
    const std::array outputs{rig.poisoned(info), rig.poisoned(info)};
    const std::array<OwnStream, 2> streams;
    {
      const Batch batch{texts};
      batch.loss(inputs, x, outputs[0], {}, {}, {.stream = streams[0].stream});
      batch.loss(inputs, x, outputs[1], {}, {}, {.stream = streams[1].stream});
    }
    rig.losses(Batch{suite::RandomTrees{2}.make(1'000)}, inputs, x);
    for (const OwnStream& own : streams) synchronize(own.stream);
    for (const ArrayView& output : outputs)
      CHECK(first_difference(Rig::read(output), expected) == "");
  }

  // Threads that have used that stream can deadlock in the driver when they end together.
  TEST_CASE("a batch leaves the thread's default stream alone") {
    if (!gpu_or_skip()) return;
    Rig rig{Place::Device, Device::Gpu};
    const ArrayView x = rig.array({1, 2});
    CHECK(rig.losses(Batch{{"x + 2"}}, {{"x", x}}, x) == Doubles{4});  // loads the kernels
    const ArrayView output = rig.poisoned({DType::Float64, {1}});
    const OwnStream own;

    // A capture records what is queued on the stream, and fails if anything waits for it.
    REQUIRE(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed) ==
            cudaSuccess);
    CHECK_NOTHROW(Batch{{"x + 3"}}.loss({{"x", x}}, x, output, {}, {}, {.stream = own.stream}));
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess);
    std::size_t nodes = 0;
    CHECK(cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess);
    CHECK(nodes == 0);
    cudaGraphDestroy(graph);
    synchronize(own.stream);
    CHECK(Rig::read(output) == Doubles{9});
  }
}

}  // namespace
}  // namespace cuexpr::testing
