// Chooses the strategy that runs one pass on the current GPU, and turns the pass into launches.
#pragma once

#include <cuexpr/formula.hpp>

#include "backend/cuda/device/prepared.hpp"
#include "backend/cuda/executable.hpp"

namespace cuexpr::cuda {

inline Dispatch interpreting_strategy(Dispatch asked) {
  return asked == Dispatch::Auto ? Dispatch::Switch : asked;
}

LaunchNeeds launch_needs(const Executable& executable, const compiler::Arguments& arguments,
                         Dispatch dispatch);

/// Chooses the strategy for a program whose arrays are all on the current GPU, and queues uploads.
Prepared prepare(const Executable& executable, const compiler::Arguments& arguments,
                 const CallOptions& options);
/// Queues its kernels, and does nothing else.
void start(const Prepared& prepared, Stream stream);
/// Keeps a compiled kernel loaded until what is queued on `stream` has run.
void retire(const Prepared& prepared, Stream stream);

/// Starts and retires it, and returns its strategy.
inline Dispatch run(const Prepared& prepared, Stream stream) {
  start(prepared, stream);
  retire(prepared, stream);
  return prepared.dispatch;
}

/// Whether a compiled kernel is ready on the current GPU.
bool is_compiled(const Executable& executable);

/// Compiles and loads, on the current GPU, what `run` needs.
WarmInfo warm_up(const Executable& executable, Dispatch dispatch);

}  // namespace cuexpr::cuda
