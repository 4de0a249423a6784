// Chooses the strategy that runs a program on the GPU.
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include "cuda/api.hpp"
#include "cuda/interpreter.hpp"
#include "cuda/jit/kernel.hpp"
#include "cuda/jit/nvrtc.hpp"
#include "cuda/jit/tiers.hpp"
#include "cuda/launching.hpp"
#include "kernels/launch.hpp"

namespace cuexpr::cuda {
namespace {

/// Only the switch is built in the user's file, where their functions are.
Dispatch allowed_strategy(const compiler::Program& program, Dispatch asked) {
  if (program.user_function == nullptr) return asked;
  if (asked == Dispatch::Auto || asked == Dispatch::Switch) return Dispatch::Switch;
  const char* strategy = asked == Dispatch::Jit       ? "jit"
                         : asked == Dispatch::Virtual ? "virtual"
                                                      : "pointers";
  throw Error{ErrorKind::Argument,
              fmt::format("the {} strategy cannot call your function {}", strategy,
                          syntax::quoted(program.user_function)),
              "use switch or auto"};
}

Dispatch interpreting_strategy(Dispatch asked) {
  return asked == Dispatch::Auto ? Dispatch::Switch : asked;
}

}  // namespace

Prepared prepare(const Executable& executable, const compiler::Arguments& arguments,
                 const CallOptions& options) {
  const Dispatch dispatch = allowed_strategy(executable.program, options.dispatch);
  jit::Ready ready;
  if (dispatch == Dispatch::Jit) ready = jit::compile_now(executable);
  if (dispatch == Dispatch::Auto) ready = jit::use_or_request(executable, arguments.rows);
  if (ready.kernel) return ready.kernel->prepare(*ready.source, arguments, options);
  return prepare_interpreter(interpreting_strategy(dispatch), executable, arguments, options);
}

void start(const Prepared& prepared, Stream stream) {
  for (const Launch& each : prepared.launches) launch(each, stream);
}

void retire(const Prepared& prepared, Stream stream) {
  if (prepared.compiled) prepared.compiled->note_launch(stream);
}

bool is_compiled(const Executable& executable) {
  return jit::use_or_request(executable, 0).kernel != nullptr;
}

WarmInfo warm_up(const Executable& executable, Dispatch dispatch) {
  dispatch = allowed_strategy(executable.program, dispatch);
  load_kernel(kernels::upload_kernel());
  if (dispatch == Dispatch::Jit || (dispatch == Dispatch::Auto && jit::may_compile_unasked())) {
    return {Device::Gpu, Dispatch::Jit, jit::compile_now(executable).kernel->registers()};
  }
  const Dispatch strategy = interpreting_strategy(dispatch);
  return {Device::Gpu, strategy, load_interpreter(strategy, executable)};
}

}  // namespace cuexpr::cuda
