// A view of a DeviceFunction is an ordinary function object, so Thrust's algorithms take it.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>
#include <cuexpr/device.cuh>

#include <cmath>
#include <cstdio>
#include <exception>
#include <string>

int main() try {
  if (const std::string reason = cuexpr::why_no_gpu(); !reason.empty()) {
    std::printf("There is no GPU to run on: %s\n", reason.c_str());
    return 0;
  }

  constexpr int count = 100'000;
  thrust::device_vector<float> times(count), signal(count);
  thrust::sequence(times.begin(), times.end(), 0.0F, 1.0F / count);
  const thrust::host_vector<float> host_times = times;

  cuexpr::DeviceFunction<float> wave{
      cuexpr::Formula{"exp(-decay*t) * cos(10*t)"}, {"t"}, {.parameters = {{"decay", 0.0}}}};

  for (const float decay : {0.5F, 3.0F}) {
    wave.set_parameter("decay", decay);  // travels in the next view, so nothing is compiled
    thrust::transform(times.begin(), times.end(), signal.begin(), wave.view<1>());

    const thrust::host_vector<float> found = signal;
    for (int row = 0; row < count; ++row) {
      const float expected = std::exp(-decay * host_times[row]) * std::cos(10 * host_times[row]);
      if (!(std::abs(found[row] - expected) < 1e-5F)) {  // written so that NaN fails
        std::fprintf(stderr, "error: row %d is %g, not %g\n", row, found[row], expected);
        return 1;
      }
    }
    std::printf("With a decay of %g, all %d rows are right\n", decay, count);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
