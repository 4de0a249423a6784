#include "syntax/builtins.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>
#include <utility>

#include "syntax/characters.hpp"

namespace cuexpr::syntax {
namespace {

struct Function {
  std::string_view name;
  detail::Op op{};
};

template <class Visitor>
constexpr void for_each_function(Visitor visit) {
  for (int index = 0; index < detail::op_count; ++index) {
    const std::string_view names = detail::operations[index].names;
    std::size_t start = 0;
    for (std::size_t end = 1; end <= names.size(); ++end) {
      if (end < names.size() && names[end] != ' ') continue;
      visit(Function{names.substr(start, end - start), static_cast<detail::Op>(index)});
      start = end + 1;
    }
  }
}

constexpr std::size_t function_count = [] {
  std::size_t count = 0;
  for_each_function([&](Function) { ++count; });
  return count;
}();

constexpr auto functions = [] {
  std::array<Function, function_count> table{};
  std::size_t count = 0;
  for_each_function([&](Function function) { table[count++] = function; });
  std::ranges::sort(table, {}, &Function::name);
  return table;
}();
static_assert(std::ranges::adjacent_find(functions, {}, &Function::name) == functions.end(),
              "two operations have the same name");

struct Constant {
  std::string_view name;
  Scalar value;
  std::string_view written_out;
};

constexpr Constant constants[] = {
    {"pi", std::numbers::pi, "acos(-1)"},
    {"e", std::numbers::e, "exp(1)"},
    {"inf", std::numeric_limits<double>::infinity(), "(1/0)"},
    {"nan", std::numeric_limits<double>::quiet_NaN(), "(0/0)"},
    // As C and SymPy have them.
    {"M_PI", std::numbers::pi, "acos(-1)"},
    {"M_PI_2", std::numbers::pi / 2, "acos(0)"},
    {"M_PI_4", std::numbers::pi / 4, "atan(1)"},
    {"M_1_PI", std::numbers::inv_pi, "(1/acos(-1))"},
    {"M_2_PI", 2 * std::numbers::inv_pi, "(1/acos(0))"},
    {"M_2_SQRTPI", 2 * std::numbers::inv_sqrtpi, "rsqrt(atan(1))"},
    {"M_E", std::numbers::e, "exp(1)"},
    {"M_LN2", std::numbers::ln2, "log(2)"},
    {"M_LN10", std::numbers::ln10, "log(10)"},
    {"M_LOG2E", std::numbers::log2e, "(1/log(2))"},
    {"M_LOG10E", std::numbers::log10e, "(1/log(10))"},
    {"M_SQRT2", std::numbers::sqrt2, "sqrt(2)"},
    {"M_SQRT1_2", std::numbers::sqrt2 / 2, "sqrt(0.5)"},
    {"INFINITY", std::numeric_limits<double>::infinity(), "(1/0)"},
    {"HUGE_VAL", std::numeric_limits<double>::infinity(), "(1/0)"},
    {"oo", std::numeric_limits<double>::infinity(), "(1/0)"},
    {"NAN", std::numeric_limits<double>::quiet_NaN(), "(0/0)"},
    {missing_constant, false, {}},
    {"true", true, "(1 > 0)"},
    {"True", true, "(1 > 0)"},
    {"false", false, "(0 > 1)"},
    {"False", false, "(0 > 1)"},
};

}  // namespace

std::optional<detail::Op> find_builtin_function(std::string_view name) {
  const auto found = std::ranges::lower_bound(functions, name, {}, &Function::name);
  if (found == functions.end() || found->name != name) return std::nullopt;
  return found->op;
}

std::vector<std::string_view> builtin_function_names() {
  std::vector<std::string_view> names(functions.size());
  std::ranges::transform(functions, names.begin(), &Function::name);
  std::erase_if(names, is_internal);
  return names;
}

std::optional<Scalar> find_builtin_constant(std::string_view name) {
  const auto* found = std::ranges::find(constants, name, &Constant::name);
  return found != std::end(constants) ? std::optional{found->value} : std::nullopt;
}

std::string_view constant_written_out(std::string_view name) {
  return std::ranges::find(constants, name, &Constant::name)->written_out;
}

bool differ_only_in_case(std::string_view a, std::string_view b) {
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? to_lower(letter) : letter;
  };
  return std::ranges::equal(a, b, {}, lower, lower) && a != b;
}

bool resembles_constant(std::string_view name) {
  return std::ranges::any_of(constants, [name](const Constant& constant) {
    return name.size() == constant.name.size() && differ_only_in_case(name, constant.name);
  });
}

}  // namespace cuexpr::syntax
