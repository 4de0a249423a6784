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

void stretch_to(const Shape& shape, Column& column) {
  if (column.shape.empty() || column.shape == shape) return;
  column.rows = stretch(column.rows, column.shape, shape);
  if (!column.true_rows.empty()) column.true_rows = stretch(column.true_rows, column.shape, shape);
}

bool is_whole_literal(const Column& column) {
  return column.type.strength == Strength::Literal &&
         (!is_float(column.type.dtype) || !column.true_rows.empty());
}

/// An integer literal beyond int64 is a float, until something wants a uint64 that holds it.
Column as_uint64(const Column& column) {
  if (!is_whole_literal(column) || !is_float(column.type.dtype)) return column;
  const TrueInteger exact = column.true_at(0);
  const bool fits =
      exact.known && exact.value >= 0 && exact.value <= static_cast<Wide>(highest(DType::UInt64));
  return fits ? literal(static_cast<std::uint64_t>(exact.value)) : column;
}

/// Nothing unless an operation makes an integer of integer literals.
std::optional<Column> compute_literals(const Operation& operation,
                                       const std::vector<Column>& arguments) {
  const std::string& name = operation.name();
  const auto is_bool = [](const Column& column) { return column.type.dtype == DType::Bool; };
  if (!std::ranges::all_of(arguments, is_whole_literal) ||
      std::ranges::all_of(arguments, is_bool) ||
      (operation.rule != Rule::Arithmetic && operation.rule != Rule::KeepsBools && name != "<<") ||
      (name == "**" && arguments[1].at(0).low < 0)) {
    return std::nullopt;
  }
  std::array<TrueInteger, 3> operands;
  for (std::size_t index = 0; index < arguments.size(); ++index)
    operands.at(index) = arguments[index].true_at(0);
  if (name == "<<") {
    operands[1] = operands[0].value == 0 || operands[1].value < 0
                      ? TrueInteger{}
                      : true_result("**", 2, {TrueInteger{2}, operands[1]});
  }
  TrueInteger exact = true_result(name == "<<" ? "*" : name, operation.arity, operands);
  exact.largest = 0;
  if (exact.known && exact.value == static_cast<std::int64_t>(exact.value)) {
    return literal(static_cast<std::int64_t>(exact.value));
  }
  Column result = literal(0.0);
  result.rows = {exact.as(DType::Float64)};
  result.true_rows = {exact};
  const auto is_uint64 = [](const Column& column) { return column.type.dtype == DType::UInt64; };
  return std::ranges::any_of(arguments, is_uint64) ? as_uint64(result) : result;
}

int narrow_unsigned_bits(DType type) {
  return kind_of(type) == Kind::Unsigned && bits_of(type) < 64 ? bits_of(type) : 0;
}

int unsigned_bits_of(const Operation& operation, std::span<const Column> arguments) {
  const std::string& name = operation.name();
  const bool may_leave_range = (name == "+" && operation.arity == 2) || name == "-" ||
                               name == "*" || name == "square" || name == "**" || name == "<<";
  if (may_leave_range || operation.rule == Rule::Cast) return 0;
  arguments = arguments.subspan(operation.rule == Rule::Where ? 1 : 0);
  const int bits = std::ranges::max(arguments, {}, &Column::unsigned_bits).unsigned_bits;
  const auto is_within = [&](const Column& column) {
    if (!column.type.weak()) return column.unsigned_bits != 0 || column.type.dtype == DType::Bool;
    return name == "&" || column.type.strength == Strength::Scalar ||
           (column.at(0).low >= 0 && column.at(0).low < std::ldexp(1.0L, bits));
  };
  return std::ranges::all_of(arguments, is_within) ? bits : 0;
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
  if (is_float(type) && !column.true_rows.empty()) {
    std::ranges::transform(column.true_rows, column.rows.begin(), [&](const TrueInteger& row) {
      return row.as(is_float(column.type.dtype) ? column.type.dtype : type);
    });
    column.true_rows.clear();
    column.fault = nullptr;
  }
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
    column.unsigned_bits = narrow_unsigned_bits(input.type.dtype);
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
  Column column = dtype_ ? *scope_.values.at(name) : as_uint64(*scope_.values.at(name));
  if (column.is_cast) return column;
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
    const auto number = [&](const Tree& value) {
      return static_cast<double>(evaluate(value, scope).at(0).low);
    };
    const std::string& name = keyword.arguments[0].text;
    const Tree& value = keyword.arguments[1];
    if (name == "keepdims") wanted.keepdims = number(value) != 0;
    if (name == "ddof") wanted.ddof = number(value);
    if (name != "axis" || value.text == "None") continue;
    for (const Tree& axis : value.text == "," ? std::span{value.arguments} : std::span{&value, 1}) {
      wanted.axes.push_back(static_cast<int>(number(axis)));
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
  if (const auto exact = compute_literals(*operation, arguments)) return *exact;
  if (operation->name() == "**") return power(*operation, std::move(arguments));
  return compute(*operation, std::move(arguments));
}

Column Evaluator::power(const Operation& operation, std::vector<Column> arguments) const {
  Signature signature = signature_of(operation, types_of(arguments), dtype_);
  const bool fixed = arguments[1].type.strength == Strength::Literal && arguments[1].at(0).exact();
  const Number exponent = arguments[1].type.weak() ? arguments[1].at(0).low : 0;
  if (fixed && exponent < 0 && !is_float(signature.result.dtype)) {
    signature.operands = signature.result.dtype = DType::Float64;
  }
  if (!is_float(signature.result.dtype)) {
    const Column& raised_to = arguments[1];
    if (!raised_to.type.weak() &&
        (kind_of(raised_to.type.dtype) == Kind::Signed || !raised_to.true_rows.empty())) {
      return signed_power(operation, std::move(arguments));
    }
    Column result = compute(operation, std::move(arguments));
    if (exponent < 0) result.fault = "an integer to a negative scalar power";
    return result;
  }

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

/// A whole result is exact, and any other is as good as `pow`, or a little better.
Column Evaluator::signed_power(const Operation& operation, std::vector<Column> arguments) const {
  Column result = compute_as(operation, {DType::Float64, {DType::Float64}}, arguments);
  for (Column& argument : arguments) stretch_to(result.shape, argument);
  for (std::size_t row = 0; row < result.rows.size(); ++row) {
    const TrueInteger exponent = arguments[1].true_at(row);
    const TrueInteger whole = true_result("**", 2, {arguments[0].true_at(row), exponent});
    if (whole.as(DType::Float64).exact()) {
      result.rows[row] = whole.as(DType::Float64);
    } else if (!exponent.known || std::abs(static_cast<Number>(exponent.value)) > 0x1p53L) {
      result.rows[row] = Range::anything();  // as a float, the exponent has lost its parity
    } else if (Range& range = result.rows[row]; range.known) {
      range = {Range::around(DType::Float64, range.low, 4).low,
               Range::around(DType::Float64, range.high, 4).high};
    }
  }
  return result;
}

Column Evaluator::compute(const Operation& operation, std::vector<Column> arguments) const {
  const bool is_arithmetic = operation.rule == Rule::Arithmetic ||
                             operation.rule == Rule::KeepsBools || operation.rule == Rule::Where;
  if (!is_arithmetic || std::ranges::count(types_of(arguments), DType::UInt64, &Type::dtype) > 0) {
    std::ranges::transform(arguments, arguments.begin(), as_uint64);
  }
  const Signature signature = signature_of(operation, types_of(arguments), dtype_);
  const int unsigned_bits =
      signature.result.dtype == DType::Int64 ? unsigned_bits_of(operation, arguments) : 0;
  if (operation.name() == "~" && unsigned_bits != 0) {
    return compute(*find_operation("xor", 2), {arguments[0], literal((1LL << unsigned_bits) - 1)});
  }

  Column result = compute_as(operation, signature, std::move(arguments));
  result.unsigned_bits = unsigned_bits;
  result.is_cast = operation.rule == Rule::Cast;
  if (result.is_cast) result.unsigned_bits = narrow_unsigned_bits(result.type.dtype);
  if (result.type.strength == Strength::Scalar && !result.true_rows.empty() &&
      result.fault == nullptr) {
    const TrueInteger exact = result.true_at(0);
    const bool wraps = !exact.known || static_cast<Number>(exact.value) != result.at(0).low;
    if (wraps && result.at(0).known) result.fault = "scalar arithmetic overflows";
  }
  return result;
}

Column Evaluator::compute_as(const Operation& operation, const Signature& signature,
                             std::vector<Column> arguments) const {
  const DType type = signature.operands.value_or(signature.result.dtype);
  const Rule rule = operation.rule;
  const bool gives_integer = is_integer(signature.result.dtype);
  const bool keeps_truth = gives_integer && (rule == Rule::Arithmetic || rule == Rule::KeepsBools ||
                                             rule == Rule::Where);
  const bool compares_integers =
      rule == Rule::Comparison && std::ranges::all_of(arguments, [](const Column& column) {
        return !is_float(column.type.dtype) || !column.true_rows.empty();
      });
  Column result{.type = signature.result,
                .rows = {},
                .wide = is_wide({.dtype = type, .strength = signature.result.strength})};
  std::size_t rows = 1;
  for (Column& argument : arguments) {
    const bool is_condition = rule == Rule::Where && &argument == arguments.data();
    const bool is_tested = is_condition || rule == Rule::Test || operation.name() == "bool";
    result.wide = result.wide || (!keeps_truth && !argument.true_rows.empty());
    if (is_tested && !argument.true_rows.empty()) {
      argument = convert(DType::Float64, std::move(argument));
    } else if (gives_integer && (!keeps_truth || (argument.type.weak() && !result.type.weak()))) {
      argument.require_integer();
    }
    const bool converts = signature.operands ? !is_condition && !compares_integers : is_float(type);
    if (converts) argument = convert(type, std::move(argument));
    if (keeps_truth && argument.fault != nullptr) result.fault = argument.fault;
    rows = std::max(rows, argument.rows.size());
    result.has_rows = result.has_rows || argument.has_rows;
    result.wide = result.wide || argument.wide;
    result.shape = broadcast(result.shape, argument.shape).value();
  }
  if (!result.shape.empty()) rows = count_of(result.shape);
  for (Column& argument : arguments) stretch_to(result.shape, argument);

  const MathsLibrary library = result.has_rows ? library_ : MathsLibrary::Glibc;
  result.rows.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    std::array<Range, 3> operands{};
    for (std::size_t index = 0; index < operation.arity; ++index) {
      operands.at(index) = arguments[index].at(row);
    }
    std::array<TrueInteger, 3> integers{};
    for (std::size_t index = 0; index < operation.arity && (keeps_truth || compares_integers);
         ++index) {
      const bool is_condition = rule == Rule::Where && index == 0;
      integers.at(index) = is_condition ? TrueInteger{operands[0].low != 0, operands[0].exact()}
                                        : arguments[index].true_at(row);
    }
    if (keeps_truth)
      result.true_rows.push_back(true_result(operation.name(), operation.arity, integers));
    if (compares_integers) {
      const auto& [a, b, unused] = integers;
      operands = {a.known && b.known
                      ? Range::exactly(int{a.value > b.value} - int{a.value < b.value})
                      : Range::anything(),
                  Range::exactly(0)};
    }
    const Range value = apply(operation, type, operands, library);
    // Integer operations wrap, so they cannot carry a range along.
    result.rows.push_back(value.exact() || is_float(result.type.dtype) ? value : Range::anything());
  }
  return result;
}

}  // namespace cuexpr::conformance
