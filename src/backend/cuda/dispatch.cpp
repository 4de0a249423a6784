#include "backend/cuda/dispatch.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <cuexpr/kernels/launch.hpp>
#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/interpreter/interpreter.hpp"
#include "backend/cuda/jit/kernel.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/payoff.hpp"
#include "backend/cuda/jit/tiers.hpp"
#include "backend/cuda/reducing.hpp"
#include "plan/pieces.hpp"

namespace cuexpr::cuda {
namespace {

/// Only the switch is built in the user's file, where their functions are. A program that spreads
/// is never compiled, since its passes get a line kernel.
Dispatch allowed_strategy(const compiler::Program& program, Dispatch asked) {
  if (program.bytecode.spreads) return interpreting_strategy(asked);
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

jit::Ready use_or_request(const Executable& executable, std::int64_t rows) {
  return jit::use_or_request(jit::candidate_of(executable),
                             jit::seconds_saved(executable.program, rows),
                             jit::seconds_to_compile(executable.program));
}

}  // namespace

Prepared prepare(const Executable& executable, const compiler::Arguments& arguments,
                 const CallOptions& options) {
  const Dispatch dispatch = allowed_strategy(executable.program, options.dispatch);
  jit::Ready ready;
  if (dispatch == Dispatch::Jit) ready = jit::compile_now(jit::candidate_of(executable));
  if (dispatch == Dispatch::Auto) ready = use_or_request(executable, arguments.window.rows());

  Prepared prepared{interpreting_strategy(dispatch)};
  const auto add_program = [&](const compiler::Arguments& piece) {
    if (ready.kernel) return ready.kernel->add_launch(prepared, *ready.source, piece, options);
    add_interpreter(prepared, executable, piece, options);
  };
  if (arguments.folding == compiler::Folding::None) {
    if (executable.program.bytecode.mapped.empty() ||
        arguments.window.rows() <= detail::most_mapped_rows) {
      add_program(arguments);
      return prepared;
    }
    const plan::Pieces pieces =
        executable.program.bytecode.spreads
            ? plan::Pieces::of_whole_lines(arguments.window, detail::most_mapped_rows)
            : plan::Pieces{arguments.window, arguments.folding, detail::most_mapped_rows};
    compiler::Arguments piece = arguments;
    for (std::int64_t index = 0; index < pieces.size(); ++index) {
      piece.window = pieces[index];
      add_program(piece);
    }
  } else {
    const TileShape shape = ready.kernel
                                ? ready.source->shape
                                : interpreter_shape(prepared.dispatch, executable, arguments);
    add_reduction(prepared, executable.program, arguments, options, shape, add_program);
  }
  return prepared;
}

LaunchNeeds launch_needs(const Executable& executable, const compiler::Arguments& arguments,
                         Dispatch dispatch) {
  const compiler::Program& program = executable.program;
  LaunchNeeds needs = interpreter_needs(dispatch, executable);
  // The compiled tier's values, and a map with every digit for each use of an array.
  std::size_t digits = 0;
  for (const auto* arrays : {&arguments.inputs, &arguments.outputs}) {
    for (const compiler::Array& array : *arrays)
      digits += 1 + array.lines.size() + array.columns.size();
  }
  needs.fixed_bytes += static_cast<double>(3 * sizeof(compiler::Cell) * program.order.size() +
                                           2 * sizeof(detail::MapAxis) * digits + 512);
  if (arguments.folding != compiler::Folding::None) {
    needs.row_bytes += 4.0 * static_cast<double>(arguments.outputs.size());  // for partial results
  }
  return needs;
}

void start(const Prepared& prepared, Stream stream) {
  for (const Launch& each : prepared.launches) launch(each, stream);
}

void retire(const Prepared& prepared, Stream stream) {
  if (prepared.compiled) prepared.compiled->note_launch(stream);
}

bool is_compiled(const Executable& executable) {
  return use_or_request(executable, 0).kernel != nullptr;
}

WarmInfo warm_up(const Executable& executable, Dispatch dispatch) {
  dispatch = allowed_strategy(executable.program, dispatch);
  load_kernel(kernels::upload_kernel());
  for (const compiler::Result& result : executable.program.typed.results) {
    if (result.fold) load_kernel(kernels::fold_kernel(*result.fold));
  }
  if (dispatch == Dispatch::Jit || (dispatch == Dispatch::Auto && jit::may_compile_unasked())) {
    return {Device::Gpu, Dispatch::Jit,
            jit::compile_now(jit::candidate_of(executable)).kernel->registers()};
  }
  const Dispatch strategy = interpreting_strategy(dispatch);
  return {Device::Gpu, strategy, load_interpreter(strategy, executable)};
}

}  // namespace cuexpr::cuda
