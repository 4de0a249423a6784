#include "syntax/limits.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "support/repeat.hpp"
#include "support/small_stack.hpp"
#include "syntax/reading.hpp"

namespace cuexpr::syntax::testing {
namespace {

using cuexpr::testing::repeat;

std::size_t count_operations(const std::string& formula) {
  const Expression expression =
      cuexpr::testing::on_small_stack([&] { return read_expression(formula, {}); });
  return std::ranges::count(expression.terms, Term::Kind::Operation, &Term::kind);
}

/// The message of the limit that `formula` exceeds.
std::string exceeded(const std::string& formula) {
  const std::optional<Error> error = error_of(formula);
  return error && error->kind() == ErrorKind::Limit ? error->message() : "no limit";
}

constexpr auto too_many_operations = "the formula exceeds the limit of 1,000,000 operations";

TEST_CASE("the size of the text") {
  std::string formula = "-x #";
  formula.resize(limits::text_bytes, '.');
  CHECK(count_operations(formula) == 1);
  CHECK(exceeded(formula + ".") == "the formula's text exceeds the limit of 16 MiB");
}

TEST_CASE("the nesting of brackets and calls") {
  for (const std::string_view opener : {"(-", "sin(", "if(a, b, ", "(a ? b : "}) {
    const std::string deepest =
        repeat(opener, limits::nesting) + "x" + repeat(")", limits::nesting);
    CHECK(count_operations(fmt::format("{0} + {0}", deepest)) == 2 * limits::nesting + 1);
    CHECK(exceeded("(" + deepest + ")") ==
          "the nesting of brackets and calls exceeds the limit of 1,000");
  }
  check_refusals<ErrorKind::Limit>({{repeat("(", 100'000), "nesting", 1, limits::nesting + 1}});
}

TEST_CASE("long chains are not nesting") {
  constexpr std::size_t length = 500'000;
  for (const char* link : {"-", "not ", "x+", "x^", "c?x:", "x if c else "}) {
    INFO(std::string{link});
    CHECK(count_operations(repeat(link, length) + "x") == length);
  }
  CHECK(count_operations(repeat("c?", length) + "x" + repeat(":x", length)) == length);
  CHECK(count_operations(repeat("x<", length) + "x") == 2 * length - 1);
}

TEST_CASE("statements, functions and parameters can be many") {
  constexpr std::size_t count = 100'000;
  CHECK(count_operations(repeat("v{1} = -v{0}\n", count)) == count);
  CHECK(count_operations("f0(v) = v\n" + repeat("f{1}(v) = -f{0}(v)\n", count) +
                         fmt::format("f{}(x)", count)) == count);
  CHECK(count_operations("f(" + repeat("p{0}, ", count) + "q) = " + repeat("p{0} + ", count) +
                         "q; f(" + repeat("x, ", count) + "x)") == count);
}

TEST_CASE("the number of operations") {
  CHECK(count_operations(repeat("-", limits::operations) + "x") == limits::operations);
  CHECK(exceeded(repeat("-", limits::operations + 1) + "x") == too_many_operations);

  // 991 negations, 5 operations in the chain, 3 in the fold and a conditional make 1,000.
  const std::string million = "f(v) = " + repeat("-", 991) + "max(v<v<v<v, v, v, v if v else v)\n" +
                              repeat("x = f(x)\n", 1000);
  CHECK(count_operations(million) == limits::operations);
  check_refusals<ErrorKind::Limit>({{million + "sin(x)", too_many_operations, 1002, 1}});
}

TEST_CASE("functions that double at each level are refused before they are inlined") {
  const std::string doubling = repeat("f{1}(v) = f{0}(f{0}(v))\n", 200);
  CHECK(count_operations("f0(v) = -v\n" + doubling + "f10(x)") == 1024);
  CHECK(exceeded("f0(v) = -v\n" + doubling + "f20(x)") == too_many_operations);
  CHECK(exceeded("f0(v) = -v\n" + doubling + "f200(x)") == too_many_operations);

  CHECK(count_operations("f0(v) = v\n" + doubling + "f10(x)") == 0);
  for (const char* call : {"f22(x)", "f64(x)", "f200(x)"}) {
    CHECK(exceeded("f0(v) = v\n" + doubling + call) ==
          "inlining the formula's functions exceeds the limit of 16,000,000 calls and arguments");
  }
}

TEST_CASE("derivatives are linear in the formula, however many share their parts") {
  constexpr std::size_t count = 20'000;
  const std::string chain = "v0 = x;" + repeat("v{1} = sin(v{0})*v{0} + y\n", count);
  CHECK(count_operations(chain + fmt::format("diff(v{}, x)", count)) < 20 * count);
  CHECK(count_operations(chain + repeat("d = diff(v{1}, x) + diff(v{1}, y)\n", count)) <
        40 * count);
  CHECK(count_operations(chain + repeat("d = diff(v{1}, v{0})\n", count)) < 20 * count);
  CHECK(count_operations(repeat("diff(", 999) + "sin(x)" + repeat(", x)", 999)) < 8'000);
}

TEST_CASE("derivatives that multiply at each level are refused") {
  CHECK(exceeded("v = exp(sin(x))/x\n" + repeat("v = diff(v, x)\n", 100)) ==
        "with its derivatives, the formula exceeds the limit of 1,000,000 operations");
  CHECK(exceeded(repeat("p{0} = x\n", 1000) + "v = " + repeat("-", 100'000) + "x\n" +
                 repeat("d = diff(v, p{0})\n", 1000)) ==
        "the operations under 'diff' times the names that they are differentiated by exceed the "
        "limit of 64,000,000");
}

TEST_CASE("the number of inputs") {
  const std::string sum = repeat("x{0} + ", limits::inputs);
  CHECK(count_operations("k = 1;" + sum + "pi + k + x0") == limits::inputs + 2);
  check_refusals<ErrorKind::Limit>({{sum + "\nextra", "limit of 4,096 inputs", 2, 1}});
}

}  // namespace
}  // namespace cuexpr::syntax::testing
