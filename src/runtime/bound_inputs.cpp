#include "runtime/bound_inputs.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "compiler/promotion.hpp"

namespace cuexpr::runtime {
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
  for (const Input& input : inputs) {
    if (const auto name = formula.find_name(input.name)) bind(*name, input);
  }
  require_present(inputs, outputs);
}

void BoundInputs::bind(std::uint32_t name, const Input& input) {
  BoundInput bound{types_[name]};
  bind_input(input, bound);
  types_[name] = bound.type;
  cells_[name] = bound.cell;
  arrays_[name] = bound.array;
}

void BoundInputs::require_present(const Inputs& inputs,
                                  std::span<const compiler::OutputType> outputs) const {
  const std::vector<syntax::FreeName>& names = formula_.expression().names;
  const auto has_value = [&](std::uint32_t name) {
    return types_[name].kind != Kind::Absent || names[name].builtin.has_value();
  };
  // The usual call gives every name, and then the formula need not be walked.
  std::uint32_t given = 0;
  while (given < names.size() && has_value(given)) ++given;
  if (given == names.size()) return;

  std::vector<std::uint32_t> missing = formula_.names_needed(outputs);
  std::erase_if(missing, has_value);
  if (missing.empty()) return;

  std::vector<std::string> quoted_names(missing.size());
  std::ranges::transform(missing, quoted_names.begin(),
                         [&](std::uint32_t name) { return syntax::quoted(names[name].name); });
  std::vector<std::string_view> unused;
  for (const Input& input : inputs) {
    if (!formula_.find_name(input.name)) unused.emplace_back(input.name);
  }
  const syntax::FreeName& first = names[missing.front()];
  syntax::fail_at(formula_.text(), first.first_use, ErrorKind::Name,
                  fmt::format("missing input{} {}", missing.size() > 1 ? "s" : "",
                              fmt::join(quoted_names, ", ")),
                  syntax::suggestion(first.name, unused));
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

}  // namespace cuexpr::runtime
