#include "conformance/reference/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "conformance/reference/reductions.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

Column literal(const Scalar& value) {
  return {.type = {.dtype = type_of(value), .strength = Strength::Literal},
          .rows = {Range::exactly(value_of(value))}};
}

bool is_integer(DType type) { return type != DType::Bool && !is_float(type); }

bool is_wide(const Type& type) { return !type.weak() && bits_of(widen(type.dtype)) == 64; }

std::vector<Type> types_of(const std::vector<Column>& columns) {
  std::vector<Type> types(columns.size());
  std::ranges::transform(columns, types.begin(), &Column::type);
  return types;
}

/// `min` and `max` of several values are elementwise.
bool is_reduction(const Tree& call) {
  return std::ranges::count(reduction_names, call.text) != 0 &&
         (call.arguments.size() == 1 || call.arguments[1].text == "=");
}

}  // namespace

Argument Argument::array(std::string name, DType dtype, std::vector<Number> values) {
  return {.name = std::move(name), .type = {.dtype = dtype}, .values = std::move(values)};
}

Argument Argument::scalar(std::string name, const Scalar& value) {
  Argument argument = typed_scalar(std::move(name), type_of(value), value_of(value));
  argument.type.strength = Strength::Scalar;
  return argument;
}

Argument Argument::typed_scalar(std::string name, DType dtype, Number value) {
  return {.name = std::move(name), .type = {.dtype = dtype}, .values = {value}, .has_rows = false};
}

Column convert(DType type, Column column) {
  if (column.type.dtype == type) return column;
  if (column.type.weak() && is_integer(type)) {
    const Number value = column.at(0).low;
    if (value < lowest(type) || value > highest(type)) throw Refusal{"a weak integer must fit"};
  }
  for (Range& row : column.rows) row = convert(type, row);
  column.type.dtype = type;
  return column;
}

Evaluator::Evaluator(const std::vector<Argument>& inputs, const FormulaOptions& options,
                     MathsLibrary library)
    : dtype_(options.dtype), library_(library) {
  define("pi", literal(std::numbers::pi));
  define("e", literal(std::numbers::e));
  define("inf", literal(infinity));
  define("nan", literal(not_a_number));
  define("true", literal(true));
  define("false", literal(false));
  for (const auto& [name, value] : options.constants) define(name, literal(value));
  for (const Argument& input : inputs) {
    Column column{.type = input.type, .rows = {}, .has_rows = input.has_rows, .shape = input.shape};
    for (const Number value : input.values) column.rows.push_back(Range::exactly(value));
    if (dtype_ && !input.type.weak() && is_float(input.type.dtype)) {
      column = convert(*dtype_, std::move(column));
    }
    column.wide = is_wide(column.type);
    define(input.name, std::move(column));
  }
}

void Evaluator::define(const std::string& name, Column column) {
  scope_.values[name] = std::make_shared<const Column>(std::move(column));
}

void Evaluator::run(const Statement& statement) {
  if (statement.parameters.empty()) {
    define(statement.name, evaluate(statement.value));
    scope_.values[""] = scope_.values[statement.name];
  } else {
    auto function = std::make_shared<const Function>(Function{statement, scope_});
    scope_.functions[statement.name] = std::move(function);
  }
}

Column Evaluator::output(const std::string& name) const {
  const Column& column = *scope_.values.at(name);
  const bool takes_option = dtype_ && column.type.weak() && is_float(column.type.dtype);
  Column result = convert(takes_option ? *dtype_ : widen(column.type.dtype), column);
  result.type.strength = Strength::Typed;
  return result;
}

Column Evaluator::evaluate(const Tree& tree, const Scope& scope) const {
  if (tree.form == Tree::Form::Literal) return literal(read_scalar(tree.text));
  if (tree.form == Tree::Form::Name) {
    const Column& value = *scope.values.at(tree.text);
    if (value.type.strength == Strength::Scalar && value.type.dtype == DType::UInt64) {
      throw Refusal{"only a literal may be beyond int64"};
    }
    return value;
  }

  if (is_reduction(tree)) return reduction(tree, scope);

  std::vector<Column> arguments;
  arguments.reserve(tree.arguments.size());
  for (const Tree& argument : tree.arguments) arguments.push_back(evaluate(argument, scope));
  const auto own = scope.functions.find(tree.text);
  if (own == scope.functions.end()) return call(tree.text, std::move(arguments));

  auto [definition, inner] = *own->second;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    inner.values[definition.parameters.at(index)] =
        std::make_shared<const Column>(std::move(arguments[index]));
  }
  return evaluate(definition.value, inner);
}

Column Evaluator::reduction(const Tree& tree, const Scope& scope) const {
  Reduction wanted{.name = tree.text};
  for (const Tree& keyword : std::span{tree.arguments}.subspan(1)) {
    const auto value = static_cast<int>(evaluate(keyword.arguments[1], scope).at(0).low);
    if (keyword.arguments[0].text == "axis") {
      wanted.axis = value;
    } else {
      wanted.keepdims = value != 0;
    }
  }
  return reduce(wanted, evaluate(tree.arguments.front(), scope), dtype_);
}

Column Evaluator::call(const std::string& name, std::vector<Column> arguments) const {
  const Operation* operation = find_operation(name, arguments.size());
  if (operation == nullptr) {
    throw std::runtime_error{fmt::format("the reference has no '{}'", name)};
  }
  const Column& first = arguments.front();
  if (name == "^" && first.type.dtype == DType::Bool && arguments[1].type.dtype == DType::Bool) {
    throw Refusal{"^ between bools is ambiguous"};
  }
  if ((name == "jn" || name == "yn") && first.type.weak() && std::abs(first.at(0).low) > 1000) {
    throw Refusal{"the order is beyond the limit"};
  }
  if (arguments.size() > operation->arity) {
    Column folded = first;
    for (std::size_t next = 1; next < arguments.size(); ++next) {
      folded = compute(*operation, {folded, arguments[next]});
    }
    return folded;
  }
  if (operation->name() == "**") return power(*operation, std::move(arguments));
  return compute(*operation, std::move(arguments));
}

Column Evaluator::power(const Operation& operation, std::vector<Column> arguments) const {
  Signature signature = signature_of(operation, types_of(arguments), dtype_);
  const bool fixed = arguments[1].type.strength == Strength::Literal && arguments[1].at(0).exact();
  const Number exponent = arguments[1].type.weak() ? arguments[1].at(0).low : 0;
  if (arguments[1].type.weak() && exponent < 0 && !is_float(signature.result.dtype)) {
    if (!fixed) throw Refusal{"an integer to a negative scalar power"};
    signature.operands = signature.result.dtype = DType::Float64;
  }
  if (!is_float(signature.result.dtype)) return compute(operation, std::move(arguments));

  const Number count = std::abs(exponent);
  const bool multiplies = count == 1 || count == 2 || count == 3 || count == 4;
  if (!fixed || (!multiplies && exponent != 0.5L)) {
    return compute_as(operation, signature, std::move(arguments));
  }
  const Column base = convert(signature.result.dtype, std::move(arguments[0]));
  const auto step = [&](std::string_view name, const std::vector<Column>& operands) {
    return compute_as(*find_operation(name, operands.size()), signature, operands);
  };
  if (!multiplies) return step("sqrt", {base});
  Column product = step(count == 1 ? "+" : "square", {base});
  if (count == 3) product = step("*", {product, base});
  if (count == 4) product = step("square", {product});
  return exponent < 0 ? step("/", {literal(1), product}) : product;
}

Column Evaluator::compute(const Operation& operation, std::vector<Column> arguments) const {
  const Signature signature = signature_of(operation, types_of(arguments), dtype_);
  const Type result = signature.result;
  const bool can_overflow = operation.rule == Rule::Arithmetic || operation.name() == "*";
  if (result.weak() && is_integer(result.dtype) && can_overflow) {
    const Signature in_floats{.operands = DType::Float64,
                              .result = {.dtype = DType::Float64, .strength = result.strength}};
    Column estimate = compute_as(operation, in_floats, arguments);
    const Number value = estimate.at(0).low;
    if (std::isfinite(value) && (value < lowest(DType::Int64) || value > highest(DType::Int64))) {
      if (result.strength == Strength::Scalar) throw Refusal{"scalar arithmetic overflows"};
      return estimate;
    }
  }
  return compute_as(operation, signature, std::move(arguments));
}

Column Evaluator::compute_as(const Operation& operation, const Signature& signature,
                             std::vector<Column> arguments) const {
  const DType type = signature.operands.value_or(signature.result.dtype);
  Column result{.type = signature.result,
                .rows = {},
                .wide = is_wide({.dtype = type, .strength = signature.result.strength})};
  std::size_t rows = 1;
  for (Column& argument : arguments) {
    const bool is_condition = operation.rule == Rule::Where && &argument == arguments.data();
    if (signature.operands && !is_condition) argument = convert(type, std::move(argument));
    rows = std::max(rows, argument.rows.size());
    result.has_rows = result.has_rows || argument.has_rows;
    result.wide = result.wide || argument.wide;
    result.shape = broadcast(result.shape, argument.shape).value();
  }
  if (!result.shape.empty()) rows = count_of(result.shape);
  for (Column& argument : arguments) {
    if (argument.shape.empty() || argument.shape == result.shape) continue;
    argument.rows = stretch(argument.rows, argument.shape, result.shape);
  }

  const MathsLibrary library = result.has_rows ? library_ : MathsLibrary::Glibc;
  result.rows.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    std::array<Range, 3> operands{};
    for (std::size_t index = 0; index < operation.arity; ++index) {
      operands.at(index) = arguments[index].at(row);
    }
    const Range value = apply(operation, type, operands, library);
    // Integer operations wrap, so they cannot carry a range along.
    result.rows.push_back(value.exact() || is_float(result.type.dtype) ? value : Range::anything());
  }
  return result;
}

}  // namespace cuexpr::conformance
