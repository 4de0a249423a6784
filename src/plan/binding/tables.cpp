#include "plan/binding/tables.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "compiler/graph/scalars.hpp"
#include "compiler/types/promotion.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/shapes.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::plan {
namespace {

/// The elements of an array of one axis, on the host.
class Numbers {
 public:
  explicit Numbers(const ArrayView& array)
      : data_(static_cast<const std::byte*>(array.data())),
        stride_(array.strides()[0]),
        storage_(compiler::storage_to_load(array.dtype())),
        type_(compiler::machine_type(array.dtype())) {}

  long double operator[](std::int64_t index) const {
    const compiler::Cell cell = read_element(data_ + index * stride_, storage_);
    if (type_ == compiler::Type::Float32) return detail::from_cell<float>(cell);
    if (type_ == compiler::Type::Float64) return detail::from_cell<double>(cell);
    return static_cast<long double>(compiler::integer_in(cell, type_));
  }

 private:
  const std::byte* data_;
  std::int64_t stride_;
  compiler::Storage storage_;
  compiler::Type type_;
};

void check_rising(const ArrayView& table, std::string_view name) {
  if (table.place() != Place::Host || table.shape().size() != 1 || is_complex(table.dtype()))
    return;
  const Numbers values{table};
  std::optional<Numbers> mask;
  if (table.mask() != nullptr && table.mask()->place() == Place::Host) mask.emplace(*table.mask());
  long double before = values[0];
  for (std::int64_t index = 0, size = table.size(); index < size; ++index) {
    const long double value = values[index];
    const bool is_missing = mask && (*mask)[index] != 0;
    if (is_missing || !(value >= before)) {
      throw Error{ErrorKind::Value,
                  fmt::format("the table {} must rise for 'interp', but at the position {} it {}",
                              syntax::quoted(name), index,
                              is_missing       ? "is missing"
                              : value < before ? "falls"
                                               : "is NaN"),
                  "sort it, and its values with it"};
    }
    before = value;
  }
}

}  // namespace

void add_table(Inputs& inputs, std::string_view owner, std::string_view table,
               std::string_view lengths, bool must_rise) {
  if (std::ranges::count(inputs, lengths, &Input::name) > 0) return;
  auto given = std::ranges::find(inputs, table, &Input::name);
  if (given == inputs.end()) {
    const auto own = std::ranges::find(inputs, owner, &Input::name);
    if (own == inputs.end()) return;
    Input copy = *own;
    copy.name = table;
    given = inputs.insert(inputs.end(), std::move(copy));
  }
  // The compiler refuses another rank, at its place in the formula.
  auto* array = std::get_if<ArrayView>(&given->value);
  if (array == nullptr || array->shape().empty() || array->shape().size() > 2) return;
  if (array->size() == 0)
    throw Error{ErrorKind::Shape, fmt::format("the table {} is empty", syntax::quoted(owner))};
  if (array->size() > limits::table_elements) {
    throw Error{ErrorKind::Limit,
                fmt::format("the table {} has {} elements, and the limit is {}",
                            syntax::quoted(owner), array->size(), limits::table_elements)};
  }
  if (array->mask() != nullptr)
    *array = array->with_mask(broadcast_view(*array->mask(), array->shape()));
  if (must_rise) check_rising(*array, owner);
  const Shape& shape = array->shape();
  const std::int64_t both = shape[0] | (shape.size() > 1 ? shape[1] : 1) << 32U;
  inputs.emplace_back(std::string{lengths}, both);
}

}  // namespace cuexpr::plan
