#include "api/batch/programs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "api/batch/faults.hpp"
#include "backend/host/threads.hpp"
#include "compiler/types/promotion.hpp"
#include "plan/binding/input_names.hpp"
#include "plan/rewrites/complex.hpp"
#include "plan/rewrites/missing.hpp"
#include "plan/rewrites/positions.hpp"

namespace cuexpr::batch {
namespace {

using detail::Op;
using syntax::Term;
using syntax::TermId;

/// Throws what a lone formula would, if a name in its result has no value or no clear one.
void require_inputs(const Parsed& parsed, const compiler::Source& source, const Inputs& inputs) {
  std::vector<std::string_view> given{parsed.options.parameters.begin(),
                                      parsed.options.parameters.end()};
  for (const Input& input : inputs) given.emplace_back(input.name);
  plan::select_inputs(source, std::array{compiler::OutputType{source.expression.result, {}}},
                      given);
}

}  // namespace

Programs::Programs(const Parsed& parsed, Purpose purpose, const Inputs& inputs, int threads)
    : parsed_(parsed),
      purpose_(std::move(purpose)),
      options_(purpose_.goal == Goal::Fit ? options_for_fitting(parsed.options.formula)
                                          : parsed.options.formula),
      compiled_(parsed.size(), threads) {
  shared_slots_ =
      std::ranges::max(purpose_.types, {}, &compiler::InputType::shared_slot).shared_slot;
  stand_in_ = compile(not_a_number(), {}, inputs);
  Faults faults{parsed.skipped};
  compiled_.fill([&](std::size_t index, int /*thread*/) {
    Compiled compiled;
    const bool is_good = faults.attempt(
        index, [&] { compiled = compile(parsed.expressions[index], parsed.texts[index], inputs); });
    if (!is_good) compiled = stand_in_;
    return compiled;
  });
  skipped_ = std::move(faults).finish(parsed.options);
}

Compiled Programs::compile(syntax::Expression expression, std::string_view text,
                           const Inputs& inputs) const {
  Compiled compiled;
  compiled.columns.reserve(expression.names.size() + 2);
  bool lacks_input = false;
  for (const syntax::FreeName& name : expression.names) {
    const std::uint32_t column = compiled.columns.emplace_back(parsed_.column_of(name.name));
    lacks_input |= purpose_.types[column].kind == compiler::InputType::Kind::Absent &&
                   (!name.builtin || !purpose_.lookalikes.empty());
  }
  if (lacks_input) require_inputs(parsed_, {text, expression, parsed_.options.formula}, inputs);

  plan::make_nan_outside_tables(expression);
  std::vector<TermId> sums;
  if (purpose_.goal > Goal::Flags) sums = add_sums(expression, text, compiled);
  if (purpose_.may_miss) add_flags(expression, sums, compiled);
  if (purpose_.may_be_complex) split_complex(expression, text, sums, compiled);

  compiler::Signature signature;
  signature.shared_slots = shared_slots_;
  for (const TermId sum : sums) signature.outputs.push_back({sum, std::nullopt});
  if (purpose_.goal < Goal::Flags) {
    const std::array parts = purpose_.may_be_complex
                                 ? plan::parts_of(expression, expression.result)
                                 : std::array{expression.result, expression.result};
    compiled.is_complex = parts[0] != expression.result;
    signature.outputs.push_back({parts[purpose_.goal == Goal::Values ? 0 : 1], purpose_.dtype});
  }
  if (purpose_.goal == Goal::Flags)
    signature.outputs.push_back({expression.terms[expression.result].operands[1], purpose_.dtype});
  signature.inputs.resize(compiled.columns.size());
  std::ranges::transform(compiled.columns, signature.inputs.begin(),
                         [this](std::uint32_t column) { return purpose_.types[column]; });
  compiled.program = compiler::compile({text, expression, options_}, std::move(signature));
  return compiled;
}

bool Programs::is_given(std::uint32_t column) const {
  return column < purpose_.types.size() &&
         purpose_.types[column].kind != compiler::InputType::Kind::Absent;
}

bool Programs::has_complex_values() const {
  for (std::size_t index = 0; purpose_.may_be_complex && index < compiled_.size(); ++index) {
    if (compiled_[index].is_complex) return true;
  }
  return false;
}

void Programs::split_complex(syntax::Expression& expression, std::string_view text,
                             std::span<TermId> sums, Compiled& compiled) const {
  std::vector<bool> names;
  names.reserve(compiled.columns.size());
  for (const std::uint32_t column : compiled.columns)
    names.push_back(is_given(parsed_.imaginary_column(column)));
  expression = plan::split_complex({text, expression, options_}, names, sums);
  for (const syntax::FreeName& name : expression.names) {
    if (name.imaginary_of)
      compiled.columns.push_back(parsed_.imaginary_column(compiled.columns[*name.imaginary_of]));
  }
}

void Programs::add_flags(syntax::Expression& expression, std::span<TermId> sums,
                         Compiled& compiled) const {
  plan::MaskedNames names{{}, !is_given(parsed_.column_of(syntax::missing_constant))};
  for (const std::uint32_t column : compiled.columns)
    names.has_mask.push_back(is_given(parsed_.mask_column(column)));
  expression = plan::add_missing_flags(expression, names, sums);
  for (const syntax::FreeName& name : expression.names) {
    if (name.mask_of)
      compiled.columns.push_back(parsed_.mask_column(compiled.columns[*name.mask_of]));
  }
}

std::vector<TermId> Programs::add_sums(syntax::Expression& expression, std::string_view text,
                                       Compiled& compiled) const {
  const auto apply = [&](Op op, TermId a, TermId b = 0, TermId c = 0) {
    return expression.add({Term::Kind::Operation, op, {a, b, c}, {}});
  };
  const auto read = [&](std::uint32_t column) {
    compiled.columns.push_back(column);
    return expression.add_name({});
  };
  TermId target = read(target_column);
  if (purpose_.goal != Goal::Fit && !compiler::is_float(purpose_.types[target_column].dtype)) {
    target = apply(purpose_.dtype == DType::Float32 ? Op::ToFloat32 : Op::ToFloat64, target);
  }
  std::optional<TermId> weight;
  if (purpose_.types[weights_column].kind != compiler::InputType::Kind::Absent) {
    weight = read(weights_column);
  }

  std::vector<TermId> terms;
  if (purpose_.goal == Goal::Fit) {
    fitting::ComparedTerms compared{target, weight, {}, 0, purpose_.may_miss};
    for (const TermId id : compiler::names_under(expression, expression.result)) {
      const std::uint32_t column = compiled.columns[expression.terms[id].operands[0]];
      if (!parsed_.is_parameter(column)) continue;
      compared.from_solver.push_back(id);
      compiled.fitted.push_back(column - first_parameter_column);
    }
    compared.parameters = compiled.fitted.size();
    for (const auto input : fitting::solver_inputs(compared.parameters, purpose_.objective)) {
      // The solver's other numbers have the type of a parameter.
      const TermId name = input.kind == backend::SolverInput::Kind::Trial
                              ? compared.from_solver[input.i]
                              : compared.from_solver.emplace_back(read(first_parameter_column));
      compiled.from_solver.emplace_back(expression.terms[name].operands[0], input);
    }
    const fitting::FitTerms added =
        fitting::add_fit_terms(expression, text, compared, purpose_.objective);
    terms = added.sums;
    // Each formula then has rows of its own.
    if (purpose_.may_miss) terms.insert(terms.end(), added.totals.begin(), added.totals.end());
  } else {
    if (purpose_.may_miss) weight = fitting::add_weight_of_present(expression, target, weight);
    const TermId difference = apply(Op::Subtract, expression.result, target);
    const TermId error = purpose_.goal == Goal::SquaredErrors
                             ? apply(Op::Dot, difference, difference)
                             : apply(Op::Abs, difference);
    terms = {weight ? apply(Op::Where, *weight, apply(Op::Multiply, *weight, error),
                            expression.add_literal(0.0, {}))
                    : error};
    if (purpose_.may_miss) terms.push_back(*weight);
  }
  for (TermId& term : terms) {
    term = expression.add({Term::Kind::Reduction, {}, {term}, {}, syntax::Reducer::Sum});
  }
  return terms;
}

BatchLaunch Programs::launch_of(std::span<const std::uint32_t> formulas,
                                std::span<const compiler::Cell> cells,
                                std::span<const double> values, int threads,
                                std::span<const backend::Solver> solvers) const {
  constexpr std::size_t grain = 256;
  const std::size_t parameters = parsed_.options.parameters.size();
  const auto bind_program = [&](const Compiled& compiled, std::uint32_t formula,
                                compiler::Cell* room) {
    std::vector<compiler::Cell> given(compiled.columns.size());
    std::ranges::transform(compiled.columns, given.begin(), [&](std::uint32_t column) {
      if (!parsed_.is_parameter(column) || !solvers.empty()) return cells[column];
      return std::bit_cast<compiler::Cell>(
          values[formula * parameters + column - first_parameter_column]);
    });
    for (const auto& [place, input] : compiled.from_solver)
      given[place] = std::bit_cast<compiler::Cell>(input.in(solvers[formula]));
    const compiler::TypedFormula& typed = compiled.program.typed;
    const std::vector<compiler::Cell> uniforms =
        compiler::compute_uniforms(typed.graph, given, typed.checks, parsed_.texts[formula]);
    return compiler::BatchProgram{
        &compiled.program, compiled.columns, {room, std::ranges::copy(uniforms, room).out}};
  };
  const auto uniforms_in = [](const Compiled& compiled) {
    return compiled.program.typed.graph.uniforms().size();
  };
  std::vector<std::size_t> starts{0};
  for (const std::uint32_t formula : formulas) {
    starts.push_back(starts.back() +
                     std::max(uniforms_in(compiled_[formula]), uniforms_in(stand_in_)));
  }

  BatchLaunch launch;
  launch.entries.resize(formulas.size());
  launch.uniforms.resize(starts.back());
  Faults faults{skipped_};
  host::share_out(formulas.size(), grain, threads, [&](std::size_t index, int /*thread*/) {
    const std::uint32_t formula = formulas[index];
    compiler::BatchProgram& entry = launch.entries[index];
    compiler::Cell* room = &launch.uniforms[starts[index]];
    if (faults.attempt(formula, [&] { entry = bind_program(compiled_[formula], formula, room); }))
      return;
    entry = bind_program(stand_in_, formula, room);
  });
  launch.skipped = std::move(faults).finish(parsed_.options);
  for (compiler::BatchProgram& entry : launch.entries) {
    entry.first_output = static_cast<std::uint32_t>(launch.outputs);
    launch.outputs += entry.program->typed.results.size();
  }
  return launch;
}

backend::Workload Programs::workload(std::int64_t rows, int passes) const {
  constexpr std::size_t samples = 256;
  const std::size_t step = compiled_.size() / samples + 1;
  backend::Workload work{.are_independent = true};
  for (std::size_t index = 0; index < compiled_.size(); index += step) {
    const auto like_it = static_cast<double>(std::min(step, compiled_.size() - index));
    work.runs.push_back({&compiled_[index].program, rows, like_it * passes});
  }
  return work;
}

}  // namespace cuexpr::batch
