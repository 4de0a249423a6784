#include "plan/formula_state.hpp"

#include <cuexpr/detail/vm/fingerprint.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "plan/rewrites/complex.hpp"
#include "plan/rewrites/positions.hpp"
#include "syntax/builtins.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::detail {
namespace {

/// A reduction can take four passes, each with a program.
std::size_t most_cached_programs(const syntax::Expression& expression) {
  return std::min<std::size_t>(16 + std::size_t{8} * expression.reductions, 256);
}

template <class Named>
auto name_at(const std::vector<Named>& items) {
  return [&items](std::uint32_t index) { return std::string_view{items[index].name}; };
}

template <class Named>
std::vector<std::uint32_t> sorted_by_name(const std::vector<Named>& items) {
  std::vector<std::uint32_t> indices(items.size());
  std::iota(indices.begin(), indices.end(), 0U);
  std::ranges::sort(indices, {}, name_at(items));
  return indices;
}

template <class Named>
std::optional<std::uint32_t> find_by_name(const std::vector<Named>& items,
                                          const std::vector<std::uint32_t>& sorted,
                                          std::string_view name) {
  const auto found = std::ranges::lower_bound(sorted, name, {}, name_at(items));
  if (found == sorted.end() || items[*found].name != name) return std::nullopt;
  return *found;
}

FormulaOptions checked(FormulaOptions options) {
  if (options.dtype && options.dtype != DType::Float32 && options.dtype != DType::Float64) {
    throw Error{ErrorKind::Argument,
                fmt::format("the option dtype must be float32 or float64, not {}",
                            name_of(*options.dtype))};
  }
  if (const FunctionTable* space = table_of(options.functions))
    require_fingerprint(space->fingerprint);
  return options;
}

}  // namespace

FormulaState::FormulaState(std::string_view text, FormulaOptions options)
    : FormulaState(text, std::move(options), std::nullopt) {}

FormulaState::FormulaState(std::string_view text, FormulaOptions options,
                           std::optional<syntax::Expression> expression, DeclaredInputs declared)
    : text_(text),
      options_(checked(std::move(options))),
      expression_(expression
                      ? std::move(*expression)
                      : syntax::read_expression(text_, options_.constants, options_.functions)),
      declared_(std::move(declared)),
      sorted_names_(sorted_by_name(expression_.names)),
      sorted_assignments_(sorted_by_name(expression_.assignments)),
      names_of_result_(walk_for_names(std::array{compiler::OutputType{expression_.result, {}}})),
      names_missing_(find_name(syntax::missing_constant).has_value()),
      has_shifts_(expression_.has(Op::Roll)),
      makes_complex_(expression_.has(Op::Complex)),
      programs_(most_cached_programs(expression_)),
      types_(most_cached_programs(expression_)) {}

void FormulaState::check_output_count(std::size_t count) const {
  if (count == 0) throw Error{ErrorKind::Argument, "no output is given"};
  if (count <= limits::outputs || !declared_.types.empty()) return;
  throw Error{ErrorKind::Limit,
              fmt::format("there are {} outputs, and the limit is {}", count, limits::outputs)};
}

std::optional<std::uint32_t> FormulaState::find_name(std::string_view name) const {
  return find_by_name(expression_.names, sorted_names_, name);
}

syntax::TermId FormulaState::find_output(std::string_view name) const {
  if (name.empty()) return expression_.result;
  if (const auto index = find_by_name(expression_.assignments, sorted_assignments_, name)) {
    return expression_.assignments[*index].value;
  }
  std::vector<std::string_view> assigned(sorted_assignments_.size());
  std::ranges::transform(sorted_assignments_, assigned.begin(), name_at(expression_.assignments));
  throw Error{ErrorKind::Name,
              fmt::format("the formula assigns nothing to the output {}", syntax::quoted(name)),
              syntax::suggestion(name, assigned)};
}

std::vector<compiler::OutputType> FormulaState::find_outputs(
    std::span<const std::string> names) const {
  std::vector<compiler::OutputType> outputs(names.size());
  std::ranges::transform(names, outputs.begin(), [this](const std::string& name) {
    return compiler::OutputType{find_output(name), std::nullopt};
  });
  return outputs;
}

std::vector<std::uint32_t> FormulaState::names_needed(
    std::span<const compiler::OutputType> outputs) const {
  const bool is_result = outputs.size() == 1 && outputs[0].term == expression_.result;
  return is_result ? names_of_result_ : walk_for_names(outputs);
}

std::vector<std::uint32_t> FormulaState::walk_for_names(
    std::span<const compiler::OutputType> outputs) const {
  std::vector<std::uint32_t> names =
      compiler::needed_of_kind(syntax::Term::Kind::Name, expression_, outputs);
  for (std::uint32_t& id : names) id = expression_.terms[id].operands[0];
  return names;
}

std::shared_ptr<const UnshiftedState> FormulaState::unshifted(const plan::TermShapes& shapes,
                                                              const plan::Shifts& shifts) const {
  return unshifted_.get(shifts, [&] {
    return std::make_shared<UnshiftedState>(*this, plan::remove_shifts(source(), shapes, shifts));
  });
}

std::shared_ptr<const FormulaState> FormulaState::split(
    const std::vector<bool>& complex_names) const {
  return split_.get(complex_names, [&] {
    return std::make_shared<FormulaState>(text_, options_,
                                          plan::split_complex(source(), complex_names), declared_);
  });
}

std::shared_ptr<const FormulaState> FormulaState::checking_positions(
    const std::vector<compiler::OutputType>& outputs, syntax::TermId last) const {
  return checking_.get({outputs, last}, [&] {
    syntax::Expression checking = expression_;
    plan::ask_if_outside(checking, outputs, last);
    return std::make_shared<FormulaState>(text_, options_, std::move(checking), declared_);
  });
}

std::shared_ptr<const FormulaState> FormulaState::for_masks(const Inputs& inputs,
                                                            const Outputs& outputs) const {
  plan::MaskedNames names{{}, names_missing_};
  const auto has_flags = [&] { return !names.has_mask.empty() || names.has_missing_constant; };
  for (const Input& input : inputs) {
    if (names_missing_ && input.name == syntax::missing_constant)
      names.has_missing_constant = false;
    const auto* array = std::get_if<ArrayView>(&input.value);
    if (array == nullptr || !array->has_validity() || array->size() == 0) continue;
    if (const std::optional<std::uint32_t> name = find_name(input.name)) {
      names.has_mask.resize(expression_.names.size());
      names.has_mask[*name] = true;
    }
  }
  const auto is_masked = [](const Output& output) { return output.array.has_validity(); };
  if (expression_.are_masks_settled || (!has_flags() && std::ranges::none_of(outputs, is_masked)))
    return nullptr;

  names.has_mask.resize(expression_.names.size());
  return flagged_.get(names, [&] {
    return std::make_shared<FormulaState>(text_, options_,
                                          plan::add_missing_flags(expression_, names), declared_);
  });
}

std::shared_ptr<const plan::SharedProgram> FormulaState::program(
    const compiler::Signature& signature) const {
  return programs_.get(signature, [&] {
    return std::make_shared<plan::SharedProgram>(compiler::compile(source(), signature));
  });
}

std::shared_ptr<const compiler::FormulaTypes> FormulaState::types(
    const compiler::Signature& signature) const {
  return types_.get(signature, [&] {
    return std::make_shared<compiler::FormulaTypes>(compiler::find_types(source(), signature));
  });
}

}  // namespace cuexpr::detail
