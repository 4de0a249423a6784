// Makes each strategy ready to run one formula, and measures what that costs.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "results.hpp"

namespace compare {

/// Set-up is timed on at most this many rows, so that the rows themselves cost nothing.
inline constexpr std::size_t few_rows = 1024;

struct Job {
  std::string formula;
  cuexpr::Inputs inputs;  ///< Arrays on the GPU, of one length.
  cuexpr::ArrayView output;
};

struct Contender {
  Timing timing;              ///< All but the time of a run.
  std::function<void()> run;  ///< Queues the job on the default stream.
};

/// Loads NVRTC, whose start is no part of any one formula's set-up, or says why jit is left out.
bool start_jit();

/// The strategies that can run any formula. `job` must outlive them, and jit's set-up is its true
/// cost only the first time that a formula is seen.
std::vector<Contender> contenders_for(const Job& job, bool with_jit);

}  // namespace compare
