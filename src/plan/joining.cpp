#include "plan/joining.hpp"

#include <cstdint>
#include <utility>

namespace cuexpr::plan {
namespace {

/// In the units of a program's cost.
double work_of(const Pass& pass) {
  constexpr int cost_of_byte = 4;
  const compiler::Program& program = pass.program();
  return static_cast<double>(pass.rows()) *
         static_cast<double>(program.cost +
                             cost_of_byte * (program.bytes_read + program.bytes_written));
}

bool is_one_group_along_memory(const Plan& plan) {
  return plan.line_groups.size() == 1 &&
         plan.line_groups.front().members.size() == plan.passes.size() &&
         plan.passes.front().arguments.folding == compiler::Folding::Columns;
}

/// A reduction of an empty array has no pass, and its result is read as a scalar.
bool reads_empty_reduction(const compiler::Signature& signature,
                           const syntax::Expression& expression) {
  for (std::size_t cut = 0; cut < signature.cuts.size(); ++cut) {
    if (expression.terms[signature.cuts[cut].term].kind == syntax::Term::Kind::Reduction &&
        signature.inputs[expression.names.size() + cut].kind != compiler::InputType::Kind::Array) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Pass> join_passes(const Plan& plan) {
  if (!plan.joinable || !is_one_group_along_memory(plan)) return std::nullopt;
  const detail::FormulaState& formula = plan.call.value().formula();
  const LineGroup& group = plan.line_groups.front();
  compiler::Signature signature{.inputs = plan.joinable->types, .outputs{}, .spreads = true};
  compiler::Arguments arguments{{}, {}, {}, group.window};
  arguments.inputs.resize(signature.inputs.size());
  double separate_work = 0;

  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    const Pass& pass = plan.passes[index];
    const LineGroup::Member& member = group.members[index];
    const compiler::Signature& own = pass.program().signature;
    if (reads_empty_reduction(own, formula.expression())) return std::nullopt;
    for (std::uint32_t name = 0; name < arguments.inputs.size(); ++name) {
      if (pass.arguments.inputs[name].element_bytes == 0) continue;
      const compiler::Array& layout = group.arrays[member.inputs[name]].layout;
      // Passes of different shapes may broadcast an input along different axes.
      if (signature.inputs[name].mapped && arguments.inputs[name] != layout) return std::nullopt;
      signature.inputs[name].mapped = true;
      arguments.inputs[name] = layout;
    }
    for (std::size_t output = 0; output < member.outputs.size(); ++output) {
      const LineGroup::Array& array = group.arrays[member.outputs[output]];
      if (array.temporary) continue;
      signature.outputs.push_back({own.outputs[output].term, own.outputs[output].dtype, true});
      arguments.outputs.push_back(array.layout);
    }
    signature.stores_last |= own.stores_last;
    separate_work += work_of(pass);
  }

  Pass joined{formula.program(signature), std::move(arguments)};
  // What was computed once for each line is now computed for each row.
  if (work_of(joined) > separate_work) return std::nullopt;
  const compiler::TypedFormula& typed = joined.program().typed;
  joined.arguments.uniforms =
      compiler::compute_uniforms(typed.graph, plan.joinable->cells, typed.checks, formula.text());
  return joined;
}

}  // namespace cuexpr::plan
