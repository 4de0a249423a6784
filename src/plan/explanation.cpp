#include "plan/explanation.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "compiler/listing.hpp"
#include "plan/stages.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::plan {
namespace {

compiler::InputType type_of_cut(const syntax::Term& term) {
  using Kind = compiler::InputType::Kind;
  if (term.kind == syntax::Term::Kind::Length) return {Kind::TypedScalar};
  return {Kind::Array, {}, term.kind != syntax::Term::Kind::Reduction};
}

}  // namespace

std::string explain(const detail::FormulaState& formula, const BoundInputs& inputs,
                    std::span<const compiler::OutputType> outputs,
                    std::span<const std::string> output_names) {
  const compiler::Source source = formula.source();
  // Every axis exists in this shape, and whatever is left of it broadcasts against it.
  const Shape stand_in(limits::dimensions, 2);
  const TermShapes shapes{
      source,
      [&](std::uint32_t name) { return inputs.array(name) != nullptr ? &stand_in : nullptr; },
      outputs};
  const Stages stages{source.expression, shapes,
                      formula.types({inputs.types(), {outputs.begin(), outputs.end()}}), outputs};

  std::string text;
  std::size_t passes = 0;
  const auto list = [&](Reads reads, std::vector<compiler::OutputType> results,
                        std::span<const std::string> names) {
    compiler::Signature signature{inputs.types(), std::move(results), std::move(reads.cuts)};
    for (const compiler::Cut cut : signature.cuts) {
      signature.inputs.push_back(type_of_cut(source.expression.terms[cut.term]));
    }
    if (!stages.all().empty()) {
      text += fmt::format("{}pass {} of {}\n", passes > 0 ? "\n" : "", passes + 1,
                          stages.all().size() + 1);
    }
    ++passes;
    text += list_program(source, compile(source, std::move(signature)), reads.names, names);
  };
  for (const Stage& stage : stages.all()) {
    std::vector<compiler::OutputType> results;
    results.reserve(stage.cuts.size());
    for (const auto [term, part] : stage.cuts) results.push_back({term, std::nullopt, false, part});
    list(stages.reads_of(stage), std::move(results), {});
  }
  list(stages.reads_of(outputs), {outputs.begin(), outputs.end()}, output_names);
  return text;
}

}  // namespace cuexpr::plan
