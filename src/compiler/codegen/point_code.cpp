#include "compiler/codegen/point_code.hpp"

#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

namespace cuexpr::compiler {
namespace {

static_assert(detail::frame_slots == most_slots);

Program compile_in(DType dtype, const Source& source, const Signature& signature) {
  if (source.options.dtype.value_or(dtype) != dtype) {
    throw Error{ErrorKind::Argument,
                fmt::format("the formula's dtype option is {}, but the function's type is {}",
                            name_of(*source.options.dtype), name_of(dtype))};
  }
  const auto fits = [&](const Program& program) {
    return static_cast<std::size_t>(program.bytecode.cell_bytes) == size_of(dtype);
  };
  Program program = compile(source, signature);
  if (fits(program)) return program;

  // Such as 0.5*(x>0), which is float64 by the type rules.
  FormulaOptions narrowed = source.options;
  narrowed.dtype = dtype;
  program = compile({source.text, source.expression, narrowed}, signature);
  if (fits(program)) return program;
  throw Error{ErrorKind::Type,
              "the formula needs 64-bit values, which a function of float has no room for",
              "use double, or leave out the casts to int64, uint64 and float64"};
}

/// Its slot if it has one. Otherwise it is loaded.
detail::Slot slot_of(PointInput input) {
  const int place = input.is_parameter ? detail::place_of_parameter(input.index) : input.index;
  const int end = input.is_parameter ? detail::frame_slots : detail::frame_arguments;
  return place >= 0 && place < end ? static_cast<detail::Slot>(place + 1) : detail::no_slot;
}

std::uint64_t address_of(PointInput input) {
  return std::int64_t{input.is_parameter ? detail::place_of_parameter(input.index) : input.index};
}

}  // namespace

PointCode compile_for_points(const Source& source, DType dtype,
                             std::vector<std::optional<PointInput>> inputs,
                             std::vector<InputType> types, std::span<const Cell> cells,
                             std::span<const syntax::TermId> outputs) {
  Signature signature{std::move(types), {}};
  Arguments arguments;
  for (const std::optional<PointInput>& input : inputs) {
    if (input) signature.inputs[arguments.inputs.size()] = {InputType::Kind::Array, dtype};
    arguments.inputs.push_back({input ? address_of(*input) : 0});
  }
  for (const syntax::TermId term : outputs) {
    signature.outputs.push_back({term, dtype});
    arguments.outputs.push_back({arguments.outputs.size()});
  }
  refuse_reductions(source, signature.outputs,
                    "this function sees one point, so it cannot have a reduction",
                    "compute it beforehand, and pass it as a parameter");
  Program program = compile_in(dtype, source, signature);
  const TypedFormula& typed = program.typed;
  arguments.uniforms = compute_uniforms(typed.graph, cells, typed.checks, source.text);

  std::vector<Fetch> in_frame;
  for (const NodeId id : program.order) {
    const Node& node = typed.graph[id];
    if (node.kind != Node::Kind::Load) continue;
    if (const detail::Slot slot = slot_of(inputs[node.payload].value()); slot != detail::no_slot)
      in_frame.push_back({static_cast<std::uint32_t>(node.payload), 0, id, slot});
  }
  const int cell_bytes = program.bytecode.cell_bytes;
  const Bytecode bytecode =
      assemble(select_steps(signature, typed, program.order, in_frame, cell_bytes), cell_bytes);

  std::vector<detail::Instruction> code(bytecode.code.size());
  link(bytecode, arguments, code.data());
  code.erase(code.begin(), code.begin() + bytecode.fetches);
  // A lone result is returned in the accumulator, so a store that moves nothing there is needless.
  const auto store = code.end() - 2;
  if (outputs.size() == 1 && store->opcode % detail::entries_in_handler == 0) code.erase(store);
  return {std::move(inputs), std::move(program), std::move(arguments.uniforms), std::move(code),
          detail::frame_slots + bytecode.spills};
}

}  // namespace cuexpr::compiler
