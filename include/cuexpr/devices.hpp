// Which CPU threads and GPUs there are, and how to choose a GPU and wait for a stream.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace cuexpr {

/// The same type as `cudaStream_t`. Null is CUDA's default stream.
using Stream = CUstream_st*;

struct GpuInfo {
  int index = 0;  ///< CUDA's device number.
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
};

/// How many threads the option `threads = 0` means: the cores that this process may use, by its
/// affinity and its cgroup's quota.
int cpu_threads();

/// The GPUs that CUDA can see. Empty when there is none, no driver, or no CUDA in this build.
std::vector<GpuInfo> gpus();

/// Why there is no GPU to use, or an empty string when there is one.
std::string why_no_gpu();

/// For people: a line each on the CPU, the GPUs and the run-time compiler, with the reason if one
/// cannot be used. The text may change between releases.
std::string describe_devices();

/// Waits for the work queued on `stream`, and throws if any of it failed.
void synchronize(Stream stream = nullptr);

}  // namespace cuexpr
