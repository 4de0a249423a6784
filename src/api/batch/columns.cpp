#include "api/batch/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/types/promotion.hpp"
#include "plan/lowered_call.hpp"

namespace cuexpr::batch {

Columns::Columns(const Parsed& parsed, const Inputs& inputs, const plan::Comparison* comparison)
    : inputs_(inputs), table_(parsed.column_count()), may_be_complex_(parsed.makes_complex) {
  table_.bind(inputs, [&](std::string_view name) {
    const std::uint32_t column = parsed.column_of(name);
    if (parsed.is_parameter(column)) {
      throw Error{ErrorKind::Argument,
                  fmt::format("the input {} is also a parameter", syntax::quoted(name))};
    }
    return column != absent_column ? std::optional{column} : std::nullopt;
  });
  for (const Input& input : inputs) {
    const std::uint32_t column = parsed.column_of(input.name);
    const auto* array = std::get_if<ArrayView>(&input.value);
    if (column == absent_column) continue;
    const std::optional<NameUse::Table>& use = parsed.names.find(input.name)->second.table;
    if (table_.array(column) != nullptr) add_array(input, !use);
    if (array != nullptr) bind_mask(parsed, column, *array);
    bind_parts(parsed, column, input);
    for (std::uint32_t place = column; use && place < table_.types().size();
         place += parsed.column_count())
      table_.make_table(place, use->is_searched);
  }
  const std::uint32_t missing = parsed.column_of(syntax::missing_constant);
  may_miss_ |= missing != absent_column && !parsed.is_parameter(missing) &&
               table_.types()[missing].kind == compiler::InputType::Kind::Absent;
  std::ranges::for_each(arrays_, plan::check_alignment);

  if (comparison != nullptr) {
    // A column against a row would broadcast to a square, which nobody means.
    if (plan::broadcasts_to(shape_, comparison->target.shape()))
      shape_ = comparison->target.shape();
    comparison->check_rows(shape_);
    std::ranges::copy(comparison->arrays(), std::back_inserter(arrays_));
    table_.bind(target_column, comparison->target);
    bind_mask(parsed, target_column, comparison->target);
    bind_parts(parsed, target_column, {{}, comparison->target});
    if (comparison->weights) {
      table_.bind(weights_column, *comparison->weights);
      bind_mask(parsed, weights_column, *comparison->weights);
    }
  }

  for (std::uint32_t index = 0; index < parsed.options.parameters.size(); ++index) {
    table_.declare(first_parameter_column + index,
                   {compiler::InputType::Kind::Weak, DType::Float64});
  }
  share_slots(parsed);

  std::vector<compiler::Value> values{{.weak = true}};
  for (const plan::GivenArray& array : arrays_)
    values.push_back({.dtype = real_type_of(array.view->dtype())});
  result_type_ = parsed.options.formula.dtype.value_or(compiler::promote(values));
}

/// A bitmap is left out. Only a call reads it, and has made a mask of it by then.
void Columns::bind_mask(const Parsed& parsed, std::uint32_t column, const ArrayView& array) {
  may_miss_ |= array.has_validity();
  if (array.mask() == nullptr) return;
  table_.grow_to(2 * parsed.column_count());
  table_.bind(parsed.mask_column(column), *array.mask());
}

void Columns::bind_parts(const Parsed& parsed, std::uint32_t column, Input input) {
  if (!plan::is_complex(input)) return;
  may_be_complex_ = true;
  table_.grow_to(3 * parsed.column_count());
  const auto bind = [this](std::uint32_t place, const decltype(Input::value)& part) {
    if (const auto* array = std::get_if<ArrayView>(&part))
      return table_.bind(place, views_.emplace_back(*array));
    table_.declare(place, {compiler::InputType::Kind::Weak, DType::Float64},
                   compiler::cell_of_scalar(std::get<Scalar>(part)));
  };
  bind(parsed.imaginary_column(column), plan::take_imaginary_part(input));
  bind(column, input.value);
}

void Columns::add_array(const Input& input, bool has_rows) {
  const std::size_t known = arrays_.size();
  plan::add_with_mask(arrays_, {input.name, &std::get<ArrayView>(input.value)});
  for (plan::GivenArray& array : std::span{arrays_}.subspan(known)) {
    if (!jumps_of(*array.view).empty())
      array.view = &views_.emplace_back(plan::without_jumps(*array.view));
    if (!has_rows) continue;
    std::optional<Shape> both = plan::broadcast_shapes(shape_, array.view->shape());
    if (!both) {
      throw Error{ErrorKind::Shape,
                  fmt::format("{} has the shape {}, but the inputs before it have {}",
                              array.label(), shape_text(array.view->shape()), shape_text(shape_)),
                  "from the last axis on, lengths must be equal or 1"};
    }
    shape_ = std::move(*both);
  }
}

/// The arrays that most formulas read get the slots.
void Columns::share_slots(const Parsed& parsed) {
  std::vector<std::pair<std::size_t, std::uint32_t>> uses{{parsed.size(), target_column},
                                                          {parsed.size(), weights_column}};
  for (const auto& [name, use] : parsed.names) uses.emplace_back(use.formulas, use.column);
  std::ranges::sort(uses, std::greater{});
  std::uint8_t slots = 0;
  for (const auto& [formulas, column] : uses) {
    compiler::InputType type = table_.types()[column];
    if (table_.array(column) == nullptr || size_of(type.dtype) < 4) continue;
    if (slots < compiler::most_shared_slots) type.shared_slot = ++slots;
    table_.declare(column, type);
  }
}

std::vector<compiler::Column> Columns::bring_to(const backend::Context& context,
                                                const CallOptions& options,
                                                std::deque<backend::OwnedArray>& copies,
                                                std::vector<compiler::Cell>& cells) const {
  std::vector<compiler::Column> columns(table_.types().size());
  for (std::uint32_t column = 0; column < columns.size(); ++column) {
    if (const ArrayView* table = table_.table(column)) {
      cells[column] = std::bit_cast<compiler::Cell>(
          backend::resident(*table, table->shape(), context, options, copies)->data());
    }
    if (table_.array(column) == nullptr) continue;
    const ArrayView* array =
        backend::resident(*table_.array(column), shape_, context, options, copies);
    columns[column] = {std::bit_cast<std::uint64_t>(array->data()),
                       static_cast<int>(size_of(array->dtype())),
                       table_.types()[column].shared_slot};
  }
  return columns;
}

std::vector<double> read_values(const Parsed& parsed, const ParameterValues& values,
                                const CallOptions& options) {
  const Shape shape{std::ssize(parsed.texts), std::ssize(parsed.options.parameters)};
  std::vector<double> read(element_count(shape));
  if (!values) {
    if (read.empty()) return read;
    throw Error{ErrorKind::Argument, "the batch has parameters, but their values are not given"};
  }
  if (values->has_validity())
    throw Error{ErrorKind::Argument, "the parameters' values cannot have missing ones"};
  const bool is_flat = values->shape() == Shape{std::ssize(read)};
  if (!is_flat && values->shape() != shape && values->shape() != Shape{shape[1]} &&
      values->shape() != Shape{1, shape[1]}) {
    throw Error{ErrorKind::Shape,
                fmt::format("the parameters' values have the shape {}, but {} formulas of {} "
                            "parameters need {}",
                            shape_text(values->shape()), shape[0], shape[1], shape_text(shape))};
  }
  if (read.empty()) return read;
  backend::copy_array(*values, {read.data(), is_flat ? values->shape() : shape, Place::Host},
                      options);
  return read;
}

}  // namespace cuexpr::batch
