#include "backend/cpu/batches.hpp"

#include <algorithm>

#include "backend/cpu/passes.hpp"
#include "backend/host/threads.hpp"

namespace cuexpr::cpu {
namespace {

compiler::Arguments arguments_of(const compiler::BatchProgram& entry,
                                 const compiler::BatchArguments& shared) {
  const auto line = [&](std::uint64_t address, int bytes) {
    return compiler::Array{address, bytes, true, {}, {{shared.rows, bytes}}};
  };
  compiler::Arguments arguments{
      .uniforms{entry.uniforms.begin(), entry.uniforms.end()},
      .inputs = std::vector<compiler::Array>(entry.columns.size()),
      .outputs = std::vector<compiler::Array>(entry.program->typed.results.size()),
      .window{.columns = shared.rows},
      .folding = shared.sums ? compiler::Folding::Columns : compiler::Folding::None};
  for (std::size_t input = 0; input < entry.columns.size(); ++input) {
    if (entry.program->signature.inputs[input].kind != compiler::InputType::Kind::Array) continue;
    const compiler::Column& column = shared.columns[entry.columns[input]];
    arguments.inputs[input] = line(column.address, column.element_bytes);
  }
  std::uint64_t address = shared.outputs + entry.first_output * shared.output_pitch;
  for (compiler::Array& output : arguments.outputs) {
    output = shared.sums ? compiler::Array{address, shared.output_bytes, true}
                         : line(address, shared.output_bytes);
    address += shared.output_pitch;
  }
  return arguments;
}

}  // namespace

void run_batch(std::span<const compiler::BatchProgram> entries,
               const compiler::BatchArguments& arguments, int threads, host::Progress& progress) {
  // Threads take whole entries, unless those are too few to go round or too long to wait for.
  constexpr std::int64_t few_rows = 1 << 15;
  constexpr std::int64_t many_rows = 1 << 20;
  if (arguments.rows >= (std::ssize(entries) < 2 * threads ? few_rows : many_rows)) {
    for (const compiler::BatchProgram& entry : entries) {
      run(*entry.program, arguments_of(entry, arguments), threads, progress);
    }
    return;
  }
  const auto grain =
      static_cast<std::size_t>(std::clamp<std::int64_t>(few_rows / arguments.rows, 1, 16));
  const CallOptions silent;
  host::share_out(entries.size(), grain, threads, [&](std::size_t index, int thread) {
    host::Progress unheard{silent, 0};
    run(*entries[index].program, arguments_of(entries[index], arguments), 1, unheard);
    progress.add(arguments.rows);
    if (thread == 0) progress.report();
  });
}

}  // namespace cuexpr::cpu
