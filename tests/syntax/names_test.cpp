#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <string>

#include "syntax/builtins.hpp"
#include "syntax/reading.hpp"

namespace cuexpr::syntax::testing {
namespace {

std::string free_names(std::string_view formula, const Constants& constants = {}) {
  std::string list;
  for (const FreeName& name : read_expression(formula, constants).names) {
    list += (list.empty() ? "" : " ") + name.name;
  }
  return list;
}

TEST_CASE("every name in the operation table calls its operation") {
  CHECK(builtin_function_names().size() > 80);
  for (const std::string_view name : builtin_function_names()) {
    const detail::Operation& operation = detail::operation(find_builtin_function(name).value());
    if (name == "coalesce") continue;  // It is spelt out as a choice.
    const std::string call = std::string{name} + "(" + std::string{operation.parameters} + ")";
    INFO(call);
    const Expression expression = read_expression(call, {});
    const std::string names{detail::operation(expression.terms[expression.result].op).names};
    CHECK((" " + names + " ").find(" " + std::string{name} + " ") != std::string::npos);
  }
}

TEST_CASE("min and max fold from the left") {
  check_readings({
      {"min(a, b)", "(Min a b)"},
      {"1 + maximum(a, b, c, d)", "(Add 1 (Max (Max (Max a b) c) d))"},
  });
}

TEST_CASE("a name means a parameter, else an assignment, else a constant, else an input") {
  check_readings(
      {
          {"k + x", "(Add 7 x)"},
          {"pi", "3.5"},
          {"k = k + 1; k", "(Add 7 1)"},
          {"k = 1; f(k) = k; f(2) + k", "(Add 2 1)"},
          {"x = x + 1; x = x * 2", "(Multiply (Add x 1) 2)"},
          {"e = 2; e", "2"},
      },
      {{"k", 7}, {"pi", 3.5}});
}

TEST_CASE("functions are inlined, and see names as they were at their definition") {
  check_readings({
      {"f(a, b) = a - b; f(b, a)", "(Subtract b a)"},
      {"f() = 3; f() * f()", "(Multiply 3 3)"},
      {"f(a, b) = b; f(f(1, 2), f(3, 4))", "4"},
      {"k = 1; f(v) = k*v; k = 2; f(k)", "(Multiply 1 2)"},
      {"f(v) = k*v; k = 2; f(k)", "(Multiply k 2)"},
      {"f(v) = v + w; g(w) = f(w) * w; g(1)", "(Multiply (Add 1 w) 1)"},
      {"f(v) = -v; g(v) = f(v); f(v) = ~v; g(f(x))", "(Negate (Invert x))"},
      {"f(v) = -v; f(v) = f(v) + 1; f(x)", "(Add (Negate x) 1)"},
  });
}

TEST_CASE("functions have their own namespace, and shadow the built-in ones") {
  check_readings({
      {"gamma*gamma(min)", "(Multiply gamma (Gamma min))"},
      {"f = 2; f(f) = f + 1; f(f)", "(Add 2 1)"},
      {"sin(v) = sin(v) + 1; sin(x)", "(Add (Sin x) 1)"},
      {"sum(a, b) = a + b; min(a) = a; diff(a) = -a; diff(min(sum(x, y)))", "(Negate (Add x y))"},
  });
}

TEST_CASE("an argument is computed once, however often it is used") {
  const Expression expression = read_expression("f(v) = v*v; f(sin(x))", {});
  CHECK(expression.terms.size() == 3);
}

TEST_CASE("free names are listed once, in order of first use") {
  CHECK(free_names("b*a + `b`*c") == "b a c");
  CHECK(free_names("a if c else b") == "a c b");
  CHECK(free_names("r = x; k*r*pi", {{"k", 1}}) == "x pi");
  CHECK(free_names("unused(v) = v + ghost; used(v) = v + w; used(x)") == "x w");

  const Expression expression = read_expression("1 + x*x", {});
  CHECK(expression.names[0].first_use.offset == 4);
  CHECK(expression.terms.size() == 4);
}

TEST_CASE("built-in constants stay names, so that an input can shadow them") {
  const auto builtin = [](std::string_view name) {
    return read_expression(name, {}).names.at(0).builtin;
  };
  CHECK(std::get<double>(builtin("pi").value().value()) == std::numbers::pi);
  CHECK(std::get<double>(builtin("e").value().value()) == std::numbers::e);
  CHECK(std::isinf(std::get<double>(builtin("inf").value().value())));
  CHECK(std::isnan(std::get<double>(builtin("nan").value().value())));
  for (const char* name : {"true", "True"}) CHECK(std::get<bool>(builtin(name).value().value()));
  for (const char* name : {"false", "False"}) CHECK(!std::get<bool>(builtin(name).value().value()));
  CHECK(!builtin("Pi").has_value());
}

TEST_CASE("assignments keep their first place and their last value") {
  const Expression expression = read_expression("b = 1; a = 2; f(v) = v; b = a + b", {});
  REQUIRE(expression.assignments.size() == 2);
  CHECK(expression.assignments[0].name == "b");
  CHECK(expression.assignments[0].value == expression.result);
  CHECK(print(expression, expression.result) == "(Add 2 1)");
  CHECK(expression.assignments[1].name == "a");
  CHECK(print(expression, expression.assignments[1].value) == "2");
}

TEST_CASE("unknown functions are refused") {
  check_refusals<ErrorKind::Name>({
      {"2*sine(x)", "did you mean 'sin'?", 1, 3},
      {"SQRT(x)", "did you mean 'sqrt'?", 1, 1},
      {"bell(v) = v; bel(x)", "did you mean 'bell'?", 1, 14},
      {"outer(inner(x))", "unknown function 'outer'", 1, 1},
      {"a(x + 1)", "'*'", 1, 1},
      {"cost = 2; cost(x + 1)", "'*'", 1, 11},
      {"g(v) = f(v); f(v) = v; g(x)", "define it before", 1, 8},
      {"f(v) = f(v) + 1; f(x)", "calls itself", 1, 8},
      {"unused(v) = nothing(v); 1", "unknown function 'nothing'", 1, 13},
  });
}

TEST_CASE("a reduction takes one argument, and keywords in any order") {
  check_readings(
      {
          {"x - sum(x)", "(Subtract x (Reduce x))"},
          {"max(x) + max(x, 0)", "(Add (Reduce x) (Max x 0))"},
          {"sum(x, axis=-1)", "(Reduce axis=-1 x)"},
          {"min(x ? a : b, keepdims=True, axis=2)", "(Reduce axis=2 keepdims (Where x a b))"},
          {"f(u, k) = prod(u, axis=k, keepdims=0); f(axis, 1)", "(Reduce axis=1 axis)"},
          {"sum(x, axis=(2, 0), keepdims=true)", "(Reduce axis=0,2 keepdims x)"},
          {"sum(x, keepdims=true, axis=(-1,))", "(Reduce axis=-1 keepdims x)"},
          {"std(x, axis=((1), last), ddof=1)", "(Reduce axis=1,-2 x)"},
          {"max(x, axis=None)", "(Reduce x)"},
          {"sum(x, axis=None, keepdims=true)", "(Reduce keepdims x)"},
          {"sum(x, axis=last)", "(Reduce axis=-2 x)"},
      },
      {{"last", -2}});
  check_refusals<ErrorKind::Syntax>({
      {"sum(x, 0)", "sum(x, axis=0)", 1, 1},
      {"sum(axis=0)", "one argument, and then only keywords", 1, 1},
      {"min(x, y, axis=0)", "one argument, and then only keywords", 1, 1},
      {"sum(x, ddof=1)", "unknown keyword 'ddof'", 1, 8},
      {"sum(x, axis=None+1)", "after 'None'", 1, 17},
      {"sum(x, axis=(0, 1), y)", "one argument, and then only keywords", 1, 1},
      {"sum(x, axis=0, y)", "one argument, and then only keywords", 1, 1},
      {"sum(x, axis=0, axis=1)", "'axis' is given twice", 1, 16},
      {"std(x, dtype=1)", "unknown keyword 'dtype'", 1, 8},
      {"sum(x, axis=keepdims=1)", "only keywords", 1, 1},
      {"sum(a, b) = a; sum(x, axis=0)", "takes no keywords", 1, 16},
  });
  check_refusals<ErrorKind::Value>({
      {"sum(x, axis=k+1)", "one integer", 1, 14},
      {"sum(x, axis=(1, 1))", "the axis 1 is given twice", 1, 17},
      {"argmax(x, axis=(0, 1))", "takes one axis", 1, 1},
      {"var(x, ddof=k)", "'ddof' must be a number", 1, 13},
      {"sum(x, axis=1.0)", "one integer", 1, 13},
      {"sum(x, keepdims=k)", "true or false", 1, 17},
  });
  check_refusals<ErrorKind::Shape>({{"sum(x, axis=300)", "out of range", 1, 13}});
}

TEST_CASE("diff takes an expression and a name") {
  check_refusals<ErrorKind::Syntax>({{"diff(x^2)", "takes 2 arguments, not 1", 1, 1},
                                     {"diff(x^2, x, x)", "takes 2 arguments, not 3", 1, 1},
                                     {"diff(x^2, 2)", "must be a name", 1, 1},
                                     {"1 + diff(x^2, 2*x)", "must be a name", 1, 5}});
  check_refusals<ErrorKind::Name>({{"difff(x^2, x)", "did you mean 'diff'", 1, 1}});
}

TEST_CASE("calls and definitions must have the right parameters") {
  check_refusals<ErrorKind::Syntax>({
      {"atan2(x)", "'atan2' takes 2 arguments, not 1; write atan2(y, x)", 1, 1},
      {"sin()", "takes 1 argument, not 0", 1, 1},
      {"fmin(a, b, c)", "takes 2 arguments, not 3", 1, 1},
      {"minimum(a)", "at least 2 arguments", 1, 1},
      {"if(a, b)", "if(c, a, b)", 1, 1},
      {"f(a, b) = a; f(1)", "'f' takes 2 arguments, not 1", 1, 14},
      {"unused(v) = sin(v, v); 1", "takes 1 argument, not 2", 1, 13},
      {"f(a, b, a) = a; 1", "two parameters are called 'a'", 1, 9},
  });
}

}  // namespace
}  // namespace cuexpr::syntax::testing
