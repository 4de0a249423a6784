#include "api/batch/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/types/promotion.hpp"
#include <cuexpr/kernels/batch/job.hpp>
#include "syntax/builtins.hpp"

namespace cuexpr::batch {

using plan::BoundInput;

Columns::Columns(const Parsed& parsed, const Inputs& inputs, const ArrayView* target,
                 const std::optional<ArrayView>& weights)
    : inputs_(inputs), bound_(parsed.column_count()) {
  for (const Input& input : inputs) {
    const std::uint32_t column = parsed.column_of(input.name);
    if (column == absent_column) continue;
    if (parsed.is_parameter(column)) {
      throw Error{ErrorKind::Argument,
                  fmt::format("the input {} is also a parameter", syntax::quoted(input.name))};
    }
    plan::bind_input(input, bound_[column]);
    if (bound_[column].array != nullptr) arrays_.push_back({input.name, bound_[column].array});
  }
  find_shape(target, weights);
  const auto bind = [this](std::uint32_t column, const ArrayView& array, const char* role) {
    bound_[column] = plan::bind_array(array);
    arrays_.push_back({{}, &array, false, role});
  };
  if (target != nullptr) bind(target_column, *target, "target");
  if (weights) bind(weights_column, *weights, "array of weights");
  std::ranges::for_each(arrays_, plan::check_alignment);
  for (std::size_t index = 0; index < parsed.options.parameters.size(); ++index) {
    bound_[first_parameter_column + index].type = {compiler::InputType::Kind::Weak, DType::Float64};
  }
  share_slots(parsed);

  std::vector<compiler::Value> values{{.weak = true}};
  for (const plan::GivenArray& array : arrays_) values.push_back({.dtype = array.view->dtype()});
  result_type_ = parsed.options.formula.dtype.value_or(compiler::promote(values));
}

void Columns::find_shape(const ArrayView* target, const std::optional<ArrayView>& weights) {
  for (const plan::GivenArray& array : arrays_) {
    std::optional<Shape> both = plan::broadcast_shapes(shape_, array.view->shape());
    if (!both) {
      throw Error{ErrorKind::Shape,
                  fmt::format("{} has the shape {}, but the inputs before it have {}",
                              array.label(), shape_text(array.view->shape()), shape_text(shape_)),
                  "from the last axis on, lengths must be equal or 1"};
    }
    shape_ = std::move(*both);
  }
  // A column against a row would broadcast to a square, which nobody means.
  if (target != nullptr && plan::broadcasts_to(shape_, target->shape())) {
    shape_ = target->shape();
  }
  const auto require_fit = [this](const ArrayView& array, std::string_view has) {
    if (plan::broadcasts_to(array.shape(), shape_)) return;
    throw Error{ErrorKind::Shape, fmt::format("the {} the shape {}, but the rows have {}", has,
                                              shape_text(array.shape()), shape_text(shape_))};
  };
  if (target != nullptr) require_fit(*target, "target has");
  if (weights) require_fit(*weights, "weights have");
  if (target != nullptr && rows() == 0) {
    throw Error{ErrorKind::Shape, "there are no rows to compare with the target"};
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
    BoundInput& input = bound_[column];
    if (input.array == nullptr || size_of(input.type.dtype) < 4) continue;
    if (slots < kernels::batch_tuning::most_shared_slots) input.type.shared_slot = ++slots;
  }
}

std::vector<std::string> Columns::lookalikes() const {
  std::vector<std::string> names;
  for (const Input& input : inputs_) {
    if (syntax::resembles_constant(input.name)) names.push_back(input.name);
  }
  return names;
}

std::vector<compiler::InputType> Columns::types() const {
  std::vector<compiler::InputType> types(bound_.size());
  std::ranges::transform(bound_, types.begin(), &BoundInput::type);
  return types;
}

std::vector<compiler::Cell> Columns::cells() const {
  std::vector<compiler::Cell> cells(bound_.size());
  std::ranges::transform(bound_, cells.begin(), &BoundInput::cell);
  return cells;
}

std::vector<compiler::Column> Columns::bring_to(Place place, const CallOptions& options,
                                                std::vector<backend::OwnedArray>& copies) const {
  std::vector<compiler::Column> columns(bound_.size());
  std::ranges::transform(bound_, columns.begin(), [&](const BoundInput& input) {
    const ArrayView* array = input.array;
    if (array == nullptr) return compiler::Column{};
    if (array->place() != place || array->size() != rows() || !array->contiguous()) {
      const ArrayView& copy = copies.emplace_back(array->dtype(), shape_, place, options).view();
      backend::copy_array(*array, copy, options);
      array = &copy;
    }
    return compiler::Column{std::bit_cast<std::uint64_t>(array->data()),
                            static_cast<int>(size_of(array->dtype())), input.type.shared_slot};
  });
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
