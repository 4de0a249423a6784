// The memory that work along axes and many fits take, beyond their inputs and results.
#include <sys/resource.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "benchmark_main.hpp"
#include "counting_allocator.hpp"

namespace {

using namespace cuexpr;

constexpr std::int64_t elements = std::int64_t{1} << 26U;
constexpr double mebibyte = 1 << 20U;

double peak_resident_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;  // NOLINT(*-union-access)
}

void measure_lines(const std::vector<float>& values) {
  DeviceArray<float> x{values};
  DeviceArray<float> out{values};
  const Formula softmax{
      "p = exp(x - max(x, axis=1, keepdims=true)); p / sum(p, axis=1, keepdims=true)"};
  fmt::print("{:<24}{:>14}{:>14}\n", "softmax, bytes", "interpreter", "compiled");
  for (const std::int64_t length : {3, 50, 768, 4096, 50257}) {
    const Shape shape{elements / length, length};
    fmt::print("lines of {:<15}", length);
    for (const Dispatch dispatch : {Dispatch::Switch, Dispatch::Jit}) {
      CountingAllocator allocator;
      softmax.evaluate({{"x", ArrayView{x.data(), shape, Place::Device}}},
                       ArrayView{out.data(), shape, Place::Device},
                       {.dispatch = dispatch, .allocator = &allocator});
      fmt::print("{:>14}", allocator.peak);
    }
    fmt::print("\n");
  }
}

/// Each fit is of 32 points of one decay, which `values` repeats.
void measure_fits(const std::vector<float>& values, const std::vector<float>& times,
                  Device device) {
  const Formula model{"a*exp(-k*t)", {.dtype = DType::Float32}};
  const std::int64_t points = std::ssize(times);
  std::vector<float> found(2 * elements / points, 1);
  for (const std::size_t working_bytes : {std::size_t{16} << 20U, CallOptions{}.working_bytes}) {
    for (const std::int64_t fits : {elements / points / 8, elements / points}) {
      CountingAllocator allocator;
      const double before = peak_resident_mebibytes();
      fit_along(model, {{"t", times}}, ArrayView{values.data(), {fits, points}, Place::Host}, {1},
                {{"a", 1.0}, {"k", 1.0}},
                {.values = ArrayView{found.data(), {2, fits}, Place::Host}}, {},
                {.device = device, .allocator = &allocator, .working_bytes = working_bytes});
      if (std::abs(found[fits - 1] - 2) > 1e-3F) throw std::runtime_error{"a fit is wrong"};
      const bool on_gpu = device == Device::Gpu;
      fmt::print("{:>8} fits in {:>3} MiB: {} {:.1f} MiB\n", fits, working_bytes >> 20U,
                 on_gpu ? "device memory" : "the peak of host memory rose by",
                 on_gpu ? static_cast<double>(allocator.peak) / mebibyte
                        : peak_resident_mebibytes() - before);
    }
  }
}

}  // namespace

int main() try {
  std::vector<float> times(32);
  std::vector<float> values(elements);
  for (std::size_t row = 0; row < values.size(); ++row) {
    const float time = times[row % times.size()] = static_cast<float>(row % times.size()) / 8;
    values[row] = 2 * std::exp(-0.7F * time);
  }
  measure_fits(values, times, Device::Cpu);
  return suite::run_on_gpu([&] {
    measure_fits(values, times, Device::Gpu);
    measure_lines(values);
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
