#include "plan/lowered_call.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/types/promotion.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/binding/tables.hpp"
#include "syntax/builtins.hpp"

namespace cuexpr::plan {
namespace {

using syntax::TermId;

/// The value of each term that says how far a needed shift goes.
std::map<TermId, std::int64_t> amounts_in(const detail::FormulaState& formula,
                                          const BoundInputs& inputs, const TermShapes& shapes) {
  const syntax::Expression& expression = formula.expression();
  std::map<TermId, syntax::Span> spans;
  for (TermId id = 0; id < expression.terms.size(); ++id) {
    const syntax::Term& term = expression.terms[id];
    if (shapes.is_needed(id) && term.is_shift()) spans.try_emplace(term.operands[1], term.span);
  }
  if (spans.empty()) return {};
  const auto refuse = [&](TermId amount, const std::string& kind) {
    const syntax::Span span = spans.at(amount);
    syntax::fail_at(formula.text(), span, ErrorKind::Type,
                    fmt::format("{} needs one integer for its distance, not {}",
                                syntax::quoted(span.in(formula.text())), kind),
                    "give a literal, or a scalar on the host");
  };
  compiler::Signature signature{inputs.types(), {}};
  for (const auto& [amount, span] : spans) {
    if (!shapes[amount].empty()) refuse(amount, "an array");
    signature.outputs.push_back({amount, std::nullopt});
  }
  compiler::refuse_reductions(formula.source(), signature.outputs,
                              "the distance of a shift cannot have a reduction",
                              "compute it beforehand, and pass it as a scalar");
  const std::shared_ptr<const SharedProgram> shared = formula.program(signature);
  const compiler::TypedFormula& typed = shared->program().typed;
  const std::vector<compiler::Cell> cells =
      compiler::compute_uniforms(typed.graph, inputs.cells(), typed.checks, formula.text());

  std::map<TermId, std::int64_t> amounts;
  for (const compiler::Result& result : typed.results) {
    const TermId amount = signature.outputs[amounts.size()].term;
    if (compiler::is_float(result.dtype)) refuse(amount, std::string{name_of(result.dtype)});
    if (!typed.graph.is_uniform(result.node)) refuse(amount, "what comes from an array");
    const compiler::WideInteger value = compiler::integer_in(
        cells[typed.graph.uniform_index(result.node)], typed.graph.type_of(result.node));
    if (!compiler::fits(value, compiler::Type::Int64)) refuse(amount, "one beyond int64");
    amounts[amount] = static_cast<std::int64_t>(value);
  }
  return amounts;
}

}  // namespace

LoweredCall::LoweredCall(const detail::FormulaState& formula, const Inputs& inputs,
                         std::span<const std::string> outputs, Until until)
    : formula_(std::shared_ptr<void>{}, &formula), inputs_(&inputs) {
  add_tables();
  if (until != Until::Tables && formula.has_shifts()) remove_shifts(outputs);
  if (until == Until::Real) make_real({});
}

LoweredCall::LoweredCall(const detail::FormulaState& formula, const Inputs& inputs,
                         const Outputs& outputs)
    : formula_(std::shared_ptr<void>{}, &formula), inputs_(&inputs) {
  add_tables();
  if (formula.has_shifts()) {
    std::vector<std::string> names(outputs.size());
    std::ranges::transform(outputs, names.begin(), &Output::name);
    remove_shifts(names);
  }
  make_real(outputs);
}

std::span<const MovedInput> LoweredCall::moved() const {
  return unshifted_ ? std::span{unshifted_->inputs} : std::span<const MovedInput>{};
}

Inputs& LoweredCall::own_inputs() {
  if (!own_inputs_) own_inputs_ = std::make_shared<Inputs>(*inputs_);
  inputs_ = own_inputs_.get();
  return *own_inputs_;
}

void LoweredCall::add_tables() {
  const std::vector<syntax::FreeName>& names = formula_->expression().names;
  for (const syntax::FreeName& name : names) {
    if (!name.table || name.mask_of || name.imaginary_of) continue;
    add_table(own_inputs(), names[name.table->owner].name, name.name,
              names[name.table->lengths].name, name.table->is_searched);
  }
}

void LoweredCall::remove_shifts(std::span<const std::string> outputs) {
  const detail::FormulaState& whole = *formula_;
  whole.check_output_count(outputs.size());
  const std::vector<compiler::OutputType> terms = whole.find_outputs(outputs);
  const BoundInputs bound{whole, inputs(), terms};
  const TermShapes shapes = bound.shapes_for(terms);
  const auto may_be_missing = [this](const std::string& name) {
    const auto given = std::ranges::find(inputs(), name, &Input::name);
    if (given == inputs().end()) return name == syntax::missing_constant;
    const auto* array = std::get_if<ArrayView>(&given->value);
    return array != nullptr && array->shape().empty() && array->has_validity();
  };
  refuse_distances_from(whole.source(), terms, may_be_missing, "it may be missing");
  const Shifts shifts =
      find_shifts(whole.source(), shapes, terms, amounts_in(whole, bound, shapes));
  unshifted_ = whole.unshifted(shapes, shifts);
  formula_ = {unshifted_, &unshifted_->formula};

  Inputs added;
  for (const MovedInput& input : unshifted_->inputs) {
    added.emplace_back(input.name, input.source ? rolled(*bound.array(*input.source), input.offsets)
                                                : edge_flags(input, shapes, shifts));
  }
  std::ranges::move(added, std::back_inserter(own_inputs()));
}

void LoweredCall::make_real(const Outputs& outputs) {
  if (auto flagged = formula_->for_masks(inputs(), outputs)) formula_ = std::move(flagged);

  const auto is_complex_output = [](const Output& output) {
    return is_complex(output.array.dtype());
  };
  const bool has_complex_input =
      std::ranges::any_of(inputs(), [](const Input& input) { return is_complex(input); });
  if (!has_complex_input && !formula_->makes_complex() &&
      std::ranges::none_of(outputs, is_complex_output))
    return;
  if (!formula_->expression().zero) {
    std::vector<bool> names(formula_->expression().names.size());
    for (const Input& input : inputs()) {
      if (const auto name = formula_->find_name(input.name)) names[*name] = is_complex(input);
    }
    formula_ = formula_->split(names);
  }
  const std::vector<syntax::FreeName>& names = formula_->expression().names;
  for (const syntax::FreeName& name : names) {
    if (!name.imaginary_of) continue;
    Inputs& all = own_inputs();
    const auto whole = std::ranges::find(all, names[*name.imaginary_of].name, &Input::name);
    if (whole == all.end() || !is_complex(*whole)) continue;
    auto part = take_imaginary_part(*whole);
    all.emplace_back(name.name, 0).value = std::move(part);
  }
}

bool is_complex(const Input& input) {
  const auto* array = std::get_if<ArrayView>(&input.value);
  return array != nullptr ? is_complex(array->dtype())
                          : std::get<Scalar>(input.value).imag().has_value();
}

decltype(Input::value) take_imaginary_part(Input& input) {
  if (const auto* array = std::get_if<ArrayView>(&input.value)) {
    ArrayView imag = array->imag().values();
    input.value = array->real();
    return imag;
  }
  const Scalar number = std::get<Scalar>(input.value);
  input.value = Scalar{number.real()};
  return Scalar{number.imag().value_or(0)};
}

}  // namespace cuexpr::plan
