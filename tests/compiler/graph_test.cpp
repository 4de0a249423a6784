// What the optimiser leaves to be done for each row. The conformance suite checks the values.
#include <doctest/doctest.h>

#include <initializer_list>
#include <utility>

#include "compiled.hpp"

namespace cuexpr::testing {
namespace {

void check_operations(std::initializer_list<std::pair<std::string, std::string>> cases,
                      DType dtype = DType::Float32) {
  for (const auto& formula_and_operations : cases) {
    INFO(formula_and_operations.first);
    CHECK(operations_of(compiled(formula_and_operations.first, dtype)) ==
          formula_and_operations.second);
  }
}

TEST_CASE("a value is computed once, however it is written") {
  check_operations({{"sin(x)*sin(x)", "Sin Square"},
                    {"(x+y)/(y+x)", "Add Divide"},
                    {"f(v) = exp(v); f(x) + exp(x)", "Exp Add"},
                    {"(x>y) and (y<x)", "Less BitAnd"},
                    {"unused = log(x); x+y", "Add"}});
}

TEST_CASE("what depends on no array is not computed for each row") {
  check_operations({{"x * (2*pi/sqrt(3))", "Multiply"},
                    {"x * exp(-k^2/2) + sin(k)", "Multiply Add"},
                    {"x - k", "Add"},
                    {"gamma(k)", ""}});
}

TEST_CASE("exact rewrites are made") {
  check_operations({{"x*1", ""},
                    {"x/1", ""},
                    {"x-0", ""},
                    {"--x", ""},
                    {"x/4", "Multiply"},
                    {"-x*3", "Multiply"},
                    {"x + -y", "Subtract"},
                    {"x - -y", "Add"},
                    {"abs(-x)", "Abs"},
                    {"x^3", "Square Multiply"},
                    {"x^-2", "Square Divide"},
                    {"x^(1/2)", "Sqrt"},
                    {"if(1<2, x, log(x))", ""}});
  check_operations({{"x+0", ""}, {"floor(x)", ""}}, DType::Int32);
}

TEST_CASE("rewrites that fail for some input are not") {
  check_operations({{"x-x", "Subtract"},
                    {"0*x", "Multiply"},
                    {"x+0", "Add"},
                    {"x/x", "Divide"},
                    {"x/3", "Divide"},
                    {"x/2^-130", "Divide"},
                    {"x/k", "Divide"},
                    {"(x^2)^0.5", "Square Sqrt"},
                    {"x*2*3", "Multiply Multiply"},
                    {"x*y+z", "Multiply Add"},
                    {"x^k", "Power"}});
}

TEST_CASE("fast mode fuses, and approximates in float32") {
  const auto fast = [](const char* text, DType dtype) {
    return operations_of(compiled(text, dtype, {.fast = true}));
  };
  CHECK(fast("x*y+z", DType::Float64) == "MulAdd");
  CHECK(fast("z-x*2", DType::Float64) == "SubMul");
  CHECK(fast("sin(x/3)/y", DType::Float64) == "Multiply Sin Divide");
  CHECK(fast("sin(x/3)/y", DType::Float32) == "Multiply FastSin FastDivide");
  CHECK(fast("x*y+z", DType::Int32) == "Multiply Add");
}

TEST_CASE("the constants option counts as literals") {
  CHECK(operations_of(compiled("x^n", DType::Float32, {.constants{{"n", 2}}})) == "Square");
}

}  // namespace
}  // namespace cuexpr::testing
