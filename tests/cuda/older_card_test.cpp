// The 32-bit switch and batch kernels here are built from the source for sm_75, which has no
// cp.async, and the card says that it has less shared memory than it does.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <atomic>
#include <limits>
#include <string>
#include <vector>

#include "batch/rig.hpp"
#include "compiler/compiled.hpp"
#include "support/live_values.hpp"
#include "support/wrap.hpp"

namespace cuexpr::testing {
namespace {

std::atomic<int> reported_bytes = std::numeric_limits<int>::max();
std::atomic<int> most_bytes_asked = 0;
std::atomic<int> older_launches = 0;

}  // namespace

CUEXPR_WRAP(cudaDeviceGetAttribute, int* value, cudaDeviceAttr attribute, int device) {
  const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ||
      attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor) {
    *value = std::min(*value, reported_bytes.load());
  }
  return status;
}

CUEXPR_WRAP(cudaLaunchKernel, const void* entry, dim3 grid, dim3 block, void** arguments,
            size_t shared_bytes, cudaStream_t stream) {
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, entry) == cudaSuccess);
  const auto bytes = static_cast<int>(shared_bytes + attributes.sharedSizeBytes);
  CHECK(bytes <= reported_bytes.load());
  most_bytes_asked = std::max(most_bytes_asked.load(), bytes);
  if (attributes.ptxVersion == 75) ++older_launches;
  return __real_cudaLaunchKernel(entry, grid, block, arguments, shared_bytes, stream);
}

namespace {

constexpr DType single = DType::Float32;

/// Checks that the GPU gives the CPU's bits for `job(rig)`, in an older kernel.
template <class Job>
void check_against_cpu(const Job& job) {
  Rig cpu{Place::Host, Device::Cpu};
  const Doubles expected = job(cpu);
  for (const int kibibytes : {64, 48}) {
    CAPTURE(kibibytes);
    reported_bytes = kibibytes << 10;
    most_bytes_asked = older_launches = 0;
    Rig gpu{Place::Device, Device::Gpu};
    CHECK(first_difference(job(gpu), expected) == "");
    CHECK(older_launches.load() > 0);
  }
}

Doubles evaluate(Rig& rig, const std::string& text, const Inputs& inputs) {
  const Formula formula{text};
  const ArrayView output = rig.poisoned(formula.result(inputs));
  formula.evaluate(inputs, output, rig.options);
  return Rig::read(output);
}

Inputs flat_inputs(Rig& rig, std::size_t rows, std::size_t offset = 0) {
  return {{"x0", rig.array(noise(rows, 1), single, {}, offset)},
          {"x1", rig.array(noise(rows, 2), single)}};
}

TEST_CASE("plain, ragged and unaligned arrays") {
  if (!gpu_or_skip()) return;
  // Before sm_80, min and max have no instruction that passes a NaN on.
  for (const char* text : {"x0*x1 + x0/x1", "max(sqrt(x0 - 1.2), x1 - 1) - min(x0, sqrt(x1 - 1.2))",
                           "x0 / max(x0*x1) + sum(x1)"}) {
    for (const std::size_t rows : {1, 8192, 20'011}) {
      for (const std::size_t offset : {0, 1}) {
        INFO(std::string{text}, ", rows ", rows, ", offset ", offset);
        check_against_cpu(
            [&](Rig& rig) { return evaluate(rig, text, flat_inputs(rig, rows, offset)); });
      }
    }
  }
}

TEST_CASE("strided, broadcast and narrow arrays") {
  if (!gpu_or_skip()) return;
  for (const char* text : {"x*row + turned - half", "max(x*row + turned - half, axis=0)"}) {
    check_against_cpu([&](Rig& rig) {
      const ArrayView x = rig.array(noise(std::size_t{132} * 260, 1), single, {132, 260});
      const ArrayView turned{x.data(), single, x.shape(), x.place(), {4, std::int64_t{4} * 132}};
      return evaluate(rig, text,
                      {{"x", x},
                       {"turned", turned},
                       {"row", rig.array(noise(260, 2), single)},
                       {"half", rig.array(noise(132, 3), DType::Float16, {132, 1})}});
    });
  }
}

TEST_CASE("every slot in use, and spills") {
  int most_unspilled = 0;
  int most_spills = 0;
  for (const int live : {10, 20, 21, 22, 23, 24, 60}) {
    CAPTURE(live);
    const std::string text = with_live_values(live);
    const compiler::Bytecode bytecode = compiled(text).bytecode;
    if (bytecode.spills == 0) most_unspilled = std::max(most_unspilled, bytecode.slots);
    most_spills = std::max(most_spills, bytecode.spills);
    if (!gpu_or_skip()) continue;
    check_against_cpu([&](Rig& rig) { return evaluate(rig, text, flat_inputs(rig, 20'011)); });
  }
  CHECK(most_unspilled == compiler::most_slots);
  CHECK(most_spills > 0);
}

TEST_CASE("a batch that would like more shared memory than there is") {
  if (!gpu_or_skip()) return;
  std::vector<std::string> texts{"min(x0, sqrt(x1 - 1.2))"};
  for (int live = 1; live <= 40; ++live) texts.push_back(with_live_values(live));
  for (const std::size_t rows : {4096, 5003}) {
    CAPTURE(rows);
    // A batch keeps its code on the GPU, so each call gets a new one.
    check_against_cpu([&](Rig& rig) { return rig.values(Batch{texts}, flat_inputs(rig, rows)); });
    check_against_cpu([&](Rig& rig) {
      return rig.losses(Batch{texts}, flat_inputs(rig, rows), rig.array(noise(rows, 3), single));
    });
    CHECK(most_bytes_asked.load() > 32 << 10);
  }
}

}  // namespace
}  // namespace cuexpr::testing
