#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "timing.hpp"

namespace suite {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

/// The median time that the GPU spends on what `queue_work` queues on the default stream. The runs
/// are queued back to back, after some to warm up, so the time to launch is not counted.
template <class Work>
double gpu_milliseconds(Work queue_work) {
  constexpr int warm_ups = 3;
  constexpr int runs = 15;
  std::array<cudaEvent_t, runs + 1> marks{};
  for (cudaEvent_t& mark : marks) check(cudaEventCreate(&mark));
  for (int run = 1; run < warm_ups; ++run) queue_work();
  for (cudaEvent_t mark : marks) {
    queue_work();
    check(cudaEventRecord(mark));
  }
  check(cudaEventSynchronize(marks.back()));
  std::vector<double> samples;
  for (int run = 0; run < runs; ++run) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, marks[run], marks[run + 1]));
    samples.push_back(milliseconds);
  }
  for (cudaEvent_t mark : marks) check(cudaEventDestroy(mark));
  return median(samples);
}

}  // namespace suite
