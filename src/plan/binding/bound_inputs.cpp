#include "plan/binding/bound_inputs.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "compiler/types/promotion.hpp"
#include "plan/binding/input_names.hpp"

namespace cuexpr::plan {
namespace {

using Kind = compiler::InputType::Kind;

}  // namespace

void InputTable::bind(std::uint32_t place, const ArrayView& array) {
  if (array.shape().empty() && array.place() == Place::Host) {
    return declare(place, {Kind::TypedScalar, array.dtype()},
                   read_element(array.data(), compiler::storage_to_load(array.dtype())));
  }
  declare(place, {.kind = Kind::Array, .dtype = array.dtype(), .jumps = !jumps_of(array).empty()});
  arrays_[place] = &array;
}

void InputTable::make_table(std::uint32_t place, bool is_searched) {
  const ArrayView* table = array(place);
  if (table == nullptr) return;
  const auto segments = static_cast<std::uint64_t>(std::max<std::int64_t>(table->size() - 1, 1));
  declare(place,
          {.kind = Kind::Table,
           .dtype = table->dtype(),
           .table_rank = static_cast<std::uint8_t>(table->shape().size()),
           .bisections = static_cast<std::uint8_t>(is_searched ? std::bit_width(segments - 1) : 0)},
          std::bit_cast<compiler::Cell>(table->data()));
}

void InputTable::declare(std::uint32_t place, compiler::InputType type, compiler::Cell cell) {
  types_[place] = type;
  cells_[place] = cell;
}

void InputTable::bind(std::uint32_t place, const Input& input) {
  if (types_[place].kind != Kind::Absent) {
    throw Error{ErrorKind::Argument,
                fmt::format("the input {} is given twice", syntax::quoted(input.name))};
  }
  const auto* scalar = std::get_if<Scalar>(&input.value);
  if (scalar == nullptr) return bind(place, std::get<ArrayView>(input.value));

  declare(place, {Kind::Weak, compiler::dtype_of_scalar(*scalar)},
          compiler::cell_of_scalar(*scalar));
  if (types_[place].dtype != DType::UInt64) return;
  throw Error{ErrorKind::Value,
              fmt::format("the scalar input {} is {}, which doesn't fit int64",
                          syntax::quoted(input.name), cells_[place]),
              "write it in the formula as a literal"};
}

BoundInputs::BoundInputs(const detail::FormulaState& formula, const Inputs& inputs,
                         std::span<const compiler::OutputType> outputs)
    : InputTable(formula.expression().names.size()), formula_(formula) {
  bind(inputs, [&](std::string_view name) { return formula.find_name(name); });

  // The usual call gives every name, and then the formula need not be walked.
  bool is_doubtful = !lookalikes().empty();
  const std::vector<syntax::FreeName>& names = formula.expression().names;
  for (std::size_t name = 0; name < names.size(); ++name) {
    is_doubtful = is_doubtful || (types()[name].kind == Kind::Absent && !names[name].builtin);
  }
  if (is_doubtful) {
    std::vector<std::string_view> given(inputs.size());
    std::ranges::transform(inputs, given.begin(), &Input::name);
    select_inputs(formula.source(), outputs, given);
  }
  if (formula.expression().are_masks_settled) bind_masks(inputs);
  for (std::uint32_t place = 0; place < names.size(); ++place) {
    if (const auto& use = names[place].table) make_table(place, use->is_searched);
  }
  complete_from(formula.declared());
}

/// A bitmap is left out. Only a call reads it, and has made a mask of it by then.
void BoundInputs::bind_masks(const Inputs& inputs) {
  if (formula_.has_shifts()) return;  // its shifts go before it gets names for masks
  const std::vector<syntax::FreeName>& names = formula_.expression().names;
  std::vector<std::optional<std::uint32_t>> mask_places(names.size());
  for (std::uint32_t place = 0; place < names.size(); ++place) {
    if (const auto owner = names[place].mask_of) mask_places[*owner] = place;
  }
  for (const Input& input : inputs) {
    const auto* array = std::get_if<ArrayView>(&input.value);
    if (array == nullptr || array->mask() == nullptr || array->size() == 0) continue;
    const std::optional<std::uint32_t> owner = formula_.find_name(input.name);
    if (!owner) continue;
    const std::optional<std::uint32_t> place = mask_places[*owner];
    if (!place) {
      throw Error{
          ErrorKind::Type,
          fmt::format("the input {} is declared without missing values, but a block has some",
                      syntax::quoted(input.name)),
          "declare it as a masked or nullable array"};
    }
    bind(*place, *array->mask());
  }
}

void BoundInputs::complete_from(const detail::DeclaredInputs& declared) {
  for (std::uint32_t place = 0; place < declared.types.size(); ++place) {
    if (formula_.expression().names[place].mask_of) continue;
    const compiler::InputType own = types()[place];
    const compiler::InputType whole = declared.types[place];
    if (own.kind == Kind::Absent) {
      declare(place, whole, declared.cells[place]);
    } else if (own.dtype != whole.dtype) {
      throw Error{
          ErrorKind::Type,
          fmt::format("the input {} is declared as {}, but has a block of {}",
                      syntax::quoted(name(place)), name_of(whole.dtype), name_of(own.dtype)),
          "declare the type that its blocks have; xarray does so for a packed netCDF variable"};
    }
  }
}

Shape BoundInputs::shape_of(syntax::TermId term) const {
  const compiler::OutputType output{term, std::nullopt};
  const Shape* common = nullptr;
  bool is_simple = formula_.expression().reductions == 0;
  for (const std::uint32_t name : formula_.names_needed({&output, 1})) {
    if (array(name) == nullptr) continue;
    if (common == nullptr) common = &array(name)->shape();
    is_simple = is_simple && *common == array(name)->shape();
  }
  if (is_simple) return common != nullptr ? *common : Shape{};
  return shapes_for({&output, 1})[term];
}

TermShapes BoundInputs::shapes_for(std::span<const compiler::OutputType> outputs) const {
  const auto input_shape = [this](std::uint32_t name) {
    return array(name) != nullptr ? &array(name)->shape() : nullptr;
  };
  return {formula_.source(), input_shape, outputs};
}

}  // namespace cuexpr::plan
