#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "timing.hpp"

namespace suite {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

/// The median time that the GPU spends on what `queue_work` queues on the default stream. The runs
/// are queued back to back, after some to warm up, so the time to launch is not counted.
template <class Work>
double gpu_milliseconds(const Work& queue_work, int runs = 15, int warm_ups = 3) {
  std::vector<cudaEvent_t> marks(runs + 1);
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

/// The same, with fewer runs of work that is slow enough to be steady.
template <class Work>
double gpu_milliseconds_briefly(const Work& queue_work) {
  const bool slow = gpu_milliseconds(queue_work, 1, 1) > 4;
  return slow ? gpu_milliseconds(queue_work, 3, 1) : gpu_milliseconds(queue_work);
}

/// A long run makes a card lower its clock, so the contenders rest first, and then take turns.
template <std::size_t Count>
std::array<double, Count> time_in_turns(const std::array<std::function<void()>, Count>& contenders,
                                        int runs = 15) {
  std::array<std::vector<double>, Count> rounds;
  for (int round = 0; round < 3; ++round) {
    for (std::size_t index = 0; index < Count; ++index) {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
      rounds[index].push_back(gpu_milliseconds(contenders[index], runs));
    }
  }
  std::array<double, Count> times{};
  std::ranges::transform(rounds, times.begin(), median);
  return times;
}

/// The registers that each thread of a kernel uses.
template <class... Parameters>
int registers_of(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
  return attributes.numRegs;
}

}  // namespace suite
