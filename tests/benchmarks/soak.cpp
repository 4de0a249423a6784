// benchmark_soak cpu|gpu [FORMULAS]
//
// Evaluates a million different formulas, each once, and fails if memory grows after the first
// quarter of them. Nothing else may use the GPU meanwhile.
#include <cuexpr/batch.hpp>
#include <cuexpr/cuexpr.hpp>

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "random_trees.hpp"
#include "support/live_values.hpp"
#ifdef CUEXPR_HAS_CUDA
#include "gpu_timing.hpp"
#include "support/wrap.hpp"
#endif

namespace {

constexpr int rounds = 8;
constexpr int warm_up_rounds = 2;
/// The warm-up fills the cache of 256 kernels, and the other rounds replace them all.
constexpr std::size_t kernels_in_warm_up = 300;
constexpr std::size_t kernels_later = 300;
constexpr std::size_t formulas_in_step = 250;
constexpr std::int64_t lines = 20;
constexpr std::int64_t columns = 50;

/// In MiB.
struct Usage {
  double heap = 0;
  double resident = 0;
  double pool = 0;    ///< In use, of the library's working memory.
  double device = 0;  ///< In use on the whole GPU, once the pool has given back what it keeps.
};

/// The smallest leak, 32 bytes for each formula, would be 15 MiB of heap. Pinned buffers are
/// resident, and their number follows the most calls that ever met.
constexpr Usage allowed_growth{.heap = 10, .resident = 64, .pool = 0, .device = 16};

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1U << 20U); }

#ifdef CUEXPR_HAS_CUDA
std::atomic<cudaMemPool_t> working_pool = nullptr;

/// It lasts as long as the process.
cuexpr::Stream own_stream() {
  cuexpr::Stream stream = nullptr;
  suite::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void measure_device(Usage& usage) {
  std::uint64_t used = 0;
  std::size_t free = 0;
  std::size_t total = 0;
  suite::check(cudaDeviceSynchronize());
  suite::check(cudaMemPoolTrimTo(working_pool, 0));
  suite::check(cudaMemPoolGetAttribute(working_pool, cudaMemPoolAttrUsedMemCurrent, &used));
  suite::check(cudaMemGetInfo(&free, &total));
  usage.pool = mebibytes(used);
  usage.device = mebibytes(total - free);
}
#else
cuexpr::Stream own_stream() { return nullptr; }
void measure_device(Usage& /*usage*/) {}
#endif

Usage measure(bool on_gpu) {
  Usage usage;
  if (on_gpu) measure_device(usage);
  malloc_trim(0);
  const auto heap = mallinfo2();
  usage.heap = mebibytes(heap.uordblks + heap.hblkhd);
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  usage.resident = mebibytes(pages * getpagesize());
  return usage;
}

/// One thread's arrays.
class Worker {
 public:
  explicit Worker(bool on_gpu)
      : options_{.stream = on_gpu ? own_stream() : nullptr,
                 .device = on_gpu ? cuexpr::Device::Gpu : cuexpr::Device::Cpu,
                 .threads = 1} {
    if (on_gpu) on_device_ = cuexpr::DeviceArray<float>{on_host_, options_.stream};
  }

  /// A step's formulas, of which the first `kernels` are compiled on a GPU.
  void run_step(std::size_t step, std::size_t kernels) {
    std::vector<std::string> texts = suite::RandomTrees{step}.make(formulas_in_step);
    for (std::size_t index = 0; index < texts.size(); ++index) {
      texts[index] += fmt::format(" + x0*{}.5", step * formulas_in_step + index);
    }
    constexpr std::size_t in_batch = 25;
    const cuexpr::Batch batch{{texts.end() - in_batch, texts.end()}, {.threads = 1}};
    batch.loss(inputs(false), array(0, {lines, columns}, false), array(4, {in_batch}, false), {},
               {}, options_);
    for (std::size_t index = 0; index < texts.size() - in_batch; ++index) {
      run_formula(texts[index], index, index < kernels && !on_device_.empty());
    }
    if (!on_device_.empty()) cuexpr::synchronize(options_.stream);
  }

 private:
  void run_formula(std::string text, std::size_t index, bool compiles) {
    if (index % 40 == 11) text = fmt::format("v = {}; v - mean(v, axis=0)", text);
    if (index == 100) {
      text = fmt::format("x0 = {}\n{}", text, cuexpr::testing::with_live_values(60));
    }
    const bool on_host = index % 80 == 13;
    cuexpr::CallOptions options = options_;
    if (compiles) options.dispatch = cuexpr::Dispatch::Jit;
    cuexpr::Formula{text}.evaluate(inputs(on_host), array(4, {lines, columns}, on_host), options);
  }

  cuexpr::ArrayView array(std::int64_t number, const cuexpr::Shape& shape, bool on_host) {
    if (on_host || on_device_.empty()) {
      return {on_host_.data() + number * lines * columns, shape, cuexpr::Place::Host};
    }
    return {on_device_.data() + number * lines * columns, shape, cuexpr::Place::Device};
  }

  cuexpr::Inputs inputs(bool on_host) {
    cuexpr::Inputs inputs;
    for (int number = 0; number < 4; ++number) {
      inputs.emplace_back(fmt::format("x{}", number), array(number, {lines, columns}, on_host));
    }
    return inputs;
  }

  cuexpr::CallOptions options_;
  std::vector<float> on_host_ = std::vector<float>(5 * lines * columns, 0.75F);
  cuexpr::DeviceArray<float> on_device_;
};

/// How many of `total` things, spread evenly over `steps`, fall to `step`.
std::size_t share_of(std::size_t total, std::size_t step, std::size_t steps) {
  return (step + 1) * total / steps - step * total / steps;
}

std::vector<Usage> soak(bool on_gpu, std::size_t steps_in_round) {
  const std::size_t warm_steps = warm_up_rounds * steps_in_round;
  const std::size_t later_steps = rounds * steps_in_round - warm_steps;
  const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 2U, 16U);
  std::vector<Usage> samples;
  std::atomic<std::size_t> next_step = 0;
  // NOLINTNEXTLINE(bugprone-exception-escape): an error on any thread ends the soak
  std::barrier round_end{threads, [&]() noexcept {
                           const Usage usage = samples.emplace_back(measure(on_gpu));
                           next_step = samples.size() * steps_in_round;
                           fmt::print("{:8} {:9.2f} {:9.1f} {:9.3f} {:9.1f}\n",
                                      next_step * formulas_in_step, usage.heap, usage.resident,
                                      usage.pool, usage.device);
                         }};
  std::vector<std::jthread> workers(threads);
  for (std::jthread& thread : workers) {
    thread = std::jthread{[&] {
      Worker worker{on_gpu};
      for (std::size_t round = 1; round <= rounds; ++round) {
        for (std::size_t step = 0; (step = next_step++) < round * steps_in_round;) {
          worker.run_step(step, step < warm_steps
                                    ? share_of(kernels_in_warm_up, step, warm_steps)
                                    : share_of(kernels_later, step - warm_steps, later_steps));
        }
        round_end.arrive_and_wait();
      }
    }};
  }
  workers.clear();
  return samples;
}

}  // namespace

#ifdef CUEXPR_HAS_CUDA
CUEXPR_WRAP(cudaMemPoolCreate, cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const cudaError_t status = __real_cudaMemPoolCreate(pool, properties);
  working_pool = *pool;
  return status;
}
#endif

int main(int argc, char** argv) {
  const std::string_view side = argc > 1 ? argv[1] : "";
  const std::size_t formulas = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1'000'000;
  const std::size_t steps_in_round = formulas / (rounds * formulas_in_step);
  if ((side != "cpu" && side != "gpu") || steps_in_round == 0) {
    fmt::print(stderr, "usage: benchmark_soak cpu|gpu [FORMULAS, 2000 or more]\n");
    return 2;
  }
  if (side == "gpu" && !cuexpr::why_no_gpu().empty()) {
    fmt::print(stderr, "error: {}\n", cuexpr::why_no_gpu());
    return 1;
  }
  fmt::print("formulas  heap MiB  resident      pool    device\n");
  const std::vector<Usage> samples = soak(side == "gpu", steps_in_round);
  bool is_flat = true;
  for (const auto& [name, part] : {std::pair{"heap", &Usage::heap},
                                   {"resident", &Usage::resident},
                                   {"pool", &Usage::pool},
                                   {"device", &Usage::device}}) {
    // NVRTC keeps a few MiB after some compiles, so the lowest of the last rounds counts.
    const double late = std::ranges::min(std::span{samples}.last(3), {}, part).*part;
    const double growth = late - samples[warm_up_rounds - 1].*part;
    fmt::print("{} grew by {:.2f} MiB, of {} allowed\n", name, growth, allowed_growth.*part);
    is_flat &= growth <= allowed_growth.*part;
  }
  fmt::print("{}\n", is_flat ? "memory is flat" : "FAILED: memory grows");
  return is_flat ? 0 : 1;
}
