// An operation written in C++ and called by name from formula text: over arrays, on the CPU and on
// the GPU, and inside a kernel.
#include <cuda_runtime.h>
#include <cuexpr/device.cuh>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

// Solves Kepler's equation by Newton's method. That takes a loop, which a formula cannot have.
struct Kepler {
  static constexpr const char* name = "kepler";

  template <class T>
  __host__ __device__ T operator()(T mean_anomaly, T eccentricity) const {
    T anomaly = mean_anomaly;
    for (int step = 0; step < 20; ++step) {
      const T change = (anomaly - eccentricity * std::sin(anomaly) - mean_anomaly) /
                       (1 - eccentricity * std::cos(anomaly));
      anomaly -= change;
      if (std::abs(change) < T(1e-7)) break;
    }
    return anomaly;
  }
};

using Distance = cuexpr::DeviceFunction<double, Kepler>;

constexpr unsigned count = 10'000;
constexpr double eccentricity = 0.4;

__global__ void distances(Distance::Checked<2> distance, const double* times, double* results) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) results[index] = distance(times[index], eccentricity);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void require_close(const std::string& where, const std::vector<double>& found,
                   const std::vector<double>& expected) {
  for (unsigned row = 0; row < count; ++row) {
    if (!(std::abs(found[row] - expected[row]) < 1e-10)) {  // written so that NaN fails
      throw std::runtime_error("row " + std::to_string(row) + " is wrong " + where);
    }
  }
  std::printf("All %u distances are right %s\n", count, where.c_str());
}

}  // namespace

int main() try {
  // A planet's distance from its star, where the semi-major axis and the period are 1.
  const cuexpr::Formula formula{"1 - eccentricity*cos(kepler(2*pi*t, eccentricity))",
                                {.functions = cuexpr::function_set<Kepler>()}};

  // The equation is easy the other way round, which gives answers to check against.
  std::vector<double> times(count), expected(count), results(count);
  for (unsigned row = 0; row < count; ++row) {
    const double anomaly = 2 * M_PI * row / count;
    times[row] = (anomaly - eccentricity * std::sin(anomaly)) / (2 * M_PI);
    expected[row] = 1 - eccentricity * std::cos(anomaly);
  }

  formula.evaluate({{"t", times}, {"eccentricity", eccentricity}}, results,
                   {.device = cuexpr::Device::Cpu});
  require_close("on the CPU", results, expected);

  if (const std::string reason = cuexpr::why_no_gpu(); !reason.empty()) {
    std::printf("There is no GPU for the rest: %s\n", reason.c_str());
    return 0;
  }

  const cuexpr::DeviceArray<double> device_times{times};
  cuexpr::DeviceArray<double> from_arrays(count), from_kernel(count);
  formula.evaluate({{"t", device_times}, {"eccentricity", eccentricity}}, from_arrays);
  require_close("on the GPU", from_arrays.to_host(), expected);

  const Distance distance{formula, {"t", "eccentricity"}};
  distances<<<(count + 127) / 128, 128>>>(distance.view<2>(), device_times.data(),
                                          from_kernel.data());
  check(cudaGetLastError());
  require_close("in a kernel", from_kernel.to_host(), expected);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
