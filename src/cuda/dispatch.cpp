// Chooses the strategy that runs a program on the GPU.
#include "cuda/api.hpp"
#include "cuda/interpreter.hpp"
#include "cuda/jit/kernel.hpp"
#include "cuda/jit/nvrtc.hpp"
#include "cuda/jit/tiers.hpp"

namespace cuexpr::cuda {
namespace {

Dispatch interpreting_strategy(Dispatch asked) {
  return asked == Dispatch::Auto ? Dispatch::Switch : asked;
}

}  // namespace

Dispatch run(const Executable& executable, const compiler::Arguments& arguments,
             const CallOptions& options) {
  jit::Ready ready;
  if (options.dispatch == Dispatch::Jit) ready = jit::compile_now(executable);
  if (options.dispatch == Dispatch::Auto) ready = jit::use_or_request(executable, arguments.rows);
  if (ready.kernel) {
    ready.kernel->launch(*ready.source, arguments, options.stream);
    return Dispatch::Jit;
  }
  const Dispatch strategy = interpreting_strategy(options.dispatch);
  interpret(strategy, executable, arguments, options.stream);
  return strategy;
}

WarmInfo warm_up(const Executable& executable, Dispatch dispatch) {
  if (dispatch == Dispatch::Jit || (dispatch == Dispatch::Auto && jit::may_compile_unasked())) {
    return {Device::Gpu, Dispatch::Jit, jit::compile_now(executable).kernel->registers()};
  }
  const Dispatch strategy = interpreting_strategy(dispatch);
  return {Device::Gpu, strategy, load_interpreter(strategy, executable)};
}

}  // namespace cuexpr::cuda
