#include "plan/binding/bound_inputs.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "compiler/types/promotion.hpp"
#include "plan/binding/input_names.hpp"
#include "syntax/builtins.hpp"

namespace cuexpr::plan {
namespace {

using Kind = compiler::InputType::Kind;

compiler::Cell read_only_element(const ArrayView& array) {
  return detail::visit_storage(compiler::storage_to_load(array.dtype()), [&](auto codec) {
    typename decltype(codec)::Element element{};
    std::memcpy(&element, array.data(), sizeof element);
    return codec.decode(element);
  });
}

}  // namespace

BoundInput bind_array(const ArrayView& array) {
  if (array.shape().empty() && array.place() == Place::Host) {
    return {{Kind::TypedScalar, array.dtype()}, read_only_element(array)};
  }
  return {{Kind::Array, array.dtype()}, 0, &array};
}

void bind_input(const Input& input, BoundInput& bound) {
  if (bound.type.kind != Kind::Absent) {
    throw Error{ErrorKind::Argument,
                fmt::format("the input {} is given twice", syntax::quoted(input.name))};
  }
  const auto* scalar = std::get_if<Scalar>(&input.value);
  if (scalar == nullptr) {
    bound = bind_array(std::get<ArrayView>(input.value));
    return;
  }
  bound = {{Kind::Weak, compiler::dtype_of_scalar(*scalar)}, compiler::cell_of_scalar(*scalar)};
  if (bound.type.dtype != DType::UInt64) return;
  throw Error{ErrorKind::Value,
              fmt::format("the scalar input {} is {}, which doesn't fit int64",
                          syntax::quoted(input.name), bound.cell),
              "write it in the formula as a literal"};
}

BoundInputs::BoundInputs(const detail::FormulaState& formula, const Inputs& inputs,
                         std::span<const compiler::OutputType> outputs)
    : formula_(formula),
      types_(formula.expression().names.size()),
      cells_(types_.size()),
      arrays_(types_.size()) {
  bool is_doubtful = false;
  for (const Input& input : inputs) {
    if (const auto name = formula.find_name(input.name)) {
      bind(*name, input);
    } else {
      is_doubtful = is_doubtful || syntax::resembles_constant(input.name);
    }
  }
  // The usual call gives every name, and then the formula need not be walked.
  const std::vector<syntax::FreeName>& names = formula.expression().names;
  for (std::size_t name = 0; name < names.size(); ++name) {
    is_doubtful = is_doubtful || (types_[name].kind == Kind::Absent && !names[name].builtin);
  }
  if (!is_doubtful) return;
  std::vector<std::string_view> given(inputs.size());
  std::ranges::transform(inputs, given.begin(), &Input::name);
  select_inputs(formula.source(), outputs, given);
}

void BoundInputs::bind(std::uint32_t name, const Input& input) {
  BoundInput bound{types_[name]};
  bind_input(input, bound);
  types_[name] = bound.type;
  cells_[name] = bound.cell;
  arrays_[name] = bound.array;
}

Shape BoundInputs::shape_of(syntax::TermId term) const {
  const compiler::OutputType output{term, std::nullopt};
  const Shape* common = nullptr;
  bool is_simple = formula_.expression().reductions == 0;
  for (const std::uint32_t name : formula_.names_needed({&output, 1})) {
    if (arrays_[name] == nullptr) continue;
    if (common == nullptr) common = &arrays_[name]->shape();
    is_simple = is_simple && *common == arrays_[name]->shape();
  }
  if (is_simple) return common != nullptr ? *common : Shape{};
  return shapes_for({&output, 1})[term];
}

TermShapes BoundInputs::shapes_for(std::span<const compiler::OutputType> outputs) const {
  const auto input_shape = [this](std::uint32_t name) {
    return arrays_[name] != nullptr ? &arrays_[name]->shape() : nullptr;
  };
  return {formula_.source(), input_shape, outputs};
}

}  // namespace cuexpr::plan
