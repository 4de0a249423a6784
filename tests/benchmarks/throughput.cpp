// The interpreter beside hand-written kernels, on arrays that are already on the GPU.
#include <cstdint>
#include <stdexcept>

#include "benchmark_main.hpp"
#include "gpu_timing.hpp"
#include "suite.hpp"

namespace {

constexpr std::size_t rows = std::size_t{1} << 27U;

/// The most device memory that `work` takes from the pool, which is where cuexpr allocates.
template <class Work>
std::uint64_t temporary_bytes(Work work) {
  cudaMemPool_t pool = nullptr;
  std::uint64_t before = 0;
  std::uint64_t most = 0;
  suite::check(cudaDeviceGetMemPool(&pool, 0));
  suite::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
  suite::check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &before));
  work();
  cuexpr::synchronize();
  suite::check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
  return most > before ? most - before : 0;
}

template <class T>
void measure(std::vector<double>& ratios) {
  suite::Data<T> data{rows};
  const cuexpr::Inputs inputs = data.inputs();
  for (const suite::Case& test : suite::cases()) {
    const cuexpr::Formula formula{test.formula};
    const auto by_hand = [&] { suite::run_compiled(test.name, data); };
    const auto interpreted = [&] {
      formula.evaluate(inputs, data.result, {.dispatch = cuexpr::Dispatch::Switch});
    };
    suite::poison(data.result);
    by_hand();
    const std::uint64_t temporary = temporary_bytes(interpreted);
    if (!data.result_is_right()) throw std::runtime_error{test.name + " gave a wrong result"};

    const double hand_time = suite::gpu_milliseconds(by_hand);
    const double time = suite::gpu_milliseconds(interpreted);
    const auto bytes = static_cast<double>((formula.variables().size() + 1) * rows * sizeof(T));
    ratios.push_back(time / hand_time);
    fmt::print("{:14} {:8} {:8.3f} {:10.3f} {:6.0f} {:6.2f} {:10}\n", test.name,
               cuexpr::name_of(cuexpr::dtype_of<T>), hand_time, time, bytes / time / 1e6,
               ratios.back(), temporary);
  }
}

}  // namespace

int main() {
  return suite::run_on_gpu([] {
    fmt::print("{} rows\n{:14} {:8} {:>8} {:>10} {:>6} {:>6} {:>10}\n", rows, "formula", "type",
               "hand ms", "switch ms", "GB/s", "ratio", "temp bytes");
    std::vector<double> ratios;
    measure<float>(ratios);
    measure<double>(ratios);
    fmt::print("geometric mean of the ratios: {:.3f}\n", suite::geometric_mean(ratios));
  });
}
