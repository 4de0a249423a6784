#pragma once

#include <cuexpr/options.hpp>

#include <functional>
#include <optional>
#include <span>

#include "plan/plan.hpp"

namespace cuexpr::backend {

inline constexpr std::size_t least_working_bytes = std::size_t{1} << 20U;

/// How many threads the option means. Throws if it is negative.
int checked_threads(int threads);

/// The GPU on which a call runs, or nothing for the CPU. Throws for options that cannot be met.
std::optional<int> choose_gpu(const Plan& plan, const CallOptions& options);

/// A job that copies host arrays to a GPU once, whole.
struct Workload {
  double cpu_seconds = 0;
  double copied_bytes = 0;
  double gpu_instructions = 0;
};

/// The same for such a job. `estimate` is called only if the choice is open.
std::optional<int> choose_gpu(std::span<const GivenArray> arrays, const CallOptions& options,
                              const std::function<Workload(int threads)>& estimate);

}  // namespace cuexpr::backend
