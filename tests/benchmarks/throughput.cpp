// The interpreter beside hand-written kernels, on arrays that are already on the GPU.
#include <cstddef>
#include <stdexcept>

#include "benchmark_main.hpp"
#include "counting_allocator.hpp"
#include "gpu_timing.hpp"
#include "suite.hpp"

namespace {

constexpr std::size_t rows = std::size_t{1} << 27U;

template <class T>
void measure(std::vector<double>& ratios) {
  suite::Data<T> data{rows};
  const cuexpr::Inputs inputs = data.inputs();
  for (const suite::Case& test : suite::cases()) {
    const cuexpr::Formula formula{test.formula};
    const auto by_hand = [&] { suite::run_compiled(test.name, data); };
    CountingAllocator allocator;
    const auto interpreted = [&] {
      formula.evaluate(inputs, data.result,
                       {.dispatch = cuexpr::Dispatch::Switch, .allocator = &allocator});
    };
    suite::poison(data.result);
    by_hand();
    interpreted();
    const std::size_t temporary = allocator.peak;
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
