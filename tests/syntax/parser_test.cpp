#include <doctest/doctest.h>

#include <string>

#include "syntax/reading.hpp"

namespace cuexpr::syntax::testing {
namespace {

TEST_CASE("each level of precedence binds tighter than the one before") {
  check_readings({
      {"a or b ? c : d or f", "(Where (Or a b) c (Or d f))"},
      {"a or b and c", "(Or a (And b c))"},
      {"a && b || c", "(Or (And a b) c)"},
      {"not a and not not b", "(And (Not a) (Not (Not b)))"},
      {"not a < b", "(Not (Less a b))"},
      {"a < b << c", "(Less a (ShiftLeft b c))"},
      {"a | b & c", "(BitOr a (BitAnd b c))"},
      {"a & b >> c", "(BitAnd a (ShiftRight b c))"},
      {"a << b + c", "(ShiftLeft a (Add b c))"},
      {"a - b * c", "(Subtract a (Multiply b c))"},
      {"-a * +b", "(Multiply (Negate a) (Positive b))"},
      {"!a * ~b", "(Multiply (Not a) (Invert b))"},
      {"-a^2", "(Negate (Power a 2))"},
      {"(a + b) * c", "(Multiply (Add a b) c)"},
  });
}

TEST_CASE("powers group from the right and the rest from the left") {
  check_readings({
      {"a - b + c", "(Add (Subtract a b) c)"},
      {"a * b / c // d % f", "(Mod (FloorDivide (Divide (Multiply a b) c) d) f)"},
      {"a << b >> c", "(ShiftRight (ShiftLeft a b) c)"},
      {"2^3**2", "(Power 2 (Power 3 2))"},
      {"2^-u*3", "(Multiply (Power 2 (Negate u)) 3)"},
      {"2^-u^3", "(Power 2 (Negate (Power u 3)))"},
  });
}

TEST_CASE("comparisons chain until a bracket") {
  check_readings({
      {"a < b <= c", "(And (Less a b) (LessEqual b c))"},
      {"a > b >= c != d", "(And (And (Greater a b) (GreaterEqual b c)) (NotEqual c d))"},
      {"(a < b) == c", "(Equal (Less a b) c)"},
      {"a == (b < c)", "(Equal a (Less b c))"},
      {"a < b and c < d", "(And (Less a b) (Less c d))"},
      {"not a < b < c", "(Not (And (Less a b) (Less b c)))"},
      {"f(v) = 0 < v < 1; 2*f(x)", "(Multiply 2 (And (Less 0 x) (Less x 1)))"},
  });

  const Expression chain = read_expression("a < sin(b) < c", {});
  const auto& both = chain.terms[chain.result].operands;
  CHECK(chain.terms[both[0]].operands[1] == chain.terms[both[1]].operands[0]);
}

TEST_CASE("the four conditionals are one operation") {
  check_readings({
      {"c ? a : b", "(Where c a b)"},
      {"a if c else b", "(Where c a b)"},
      {"a if (c) else b", "(Where c a b)"},
      {"where(c, a, b)", "(Where c a b)"},
      {"if (c, a, b) + 1", "(Add (Where c a b) 1)"},
      {"p ? 1 : q ? 2 : 3", "(Where p 1 (Where q 2 3))"},
      {"p ? q ? 1 : 2 : 3", "(Where p (Where q 1 2) 3)"},
      {"1 if p else 2 if q else 3", "(Where p 1 (Where q 2 3))"},
      {"p ? 1 : 2 if q else 3", "(Where p 1 (Where q 2 3))"},
      {"1 if if(p, q, r) else not s", "(Where (Where p q r) 1 (Not s))"},
      {"min(p ? 1 : 2, 3 if q else 4)", "(Min (Where p 1 2) (Where q 3 4))"},
  });
}

TEST_CASE("a term's span is its operator or its function's name") {
  const auto spelling = [](std::string_view text) {
    const Expression expression = read_expression(text, {});
    return std::string{expression.terms[expression.result].span.in(text)};
  };
  CHECK(spelling("(a > 0) ^ (b > 0)") == "^");
  CHECK(spelling("a ** b") == "**");
  CHECK(spelling("pow(a, b)") == "pow");
  CHECK(spelling("a × b") == "×");
  CHECK(spelling("f(v) = v % 2; f(a)") == "%");
  CHECK(spelling(" 1.5e3 ") == "1.5e3");
}

TEST_CASE("ambiguous formulas are refused with a hint") {
  check_refusals<ErrorKind::Syntax>({
      {"a>1 & b>1", "(a > 1) & (b > 1)", 1, 5},
      {"a == b + 1 | c", "'or'", 1, 12},
      {"qa & 8 > 0", "(a & 8) > 0", 1, 4},
      {"!a < b", "!(a < b)", 1, 1},
      {"1 + !a == b", "!(a < b)", 1, 5},
      {"a == not b", "(not x)", 1, 6},
      {"2x", "'*'", 1, 2},
      {"2(x+1)", "'*'", 1, 2},
      {"(a)(b)", "'*'", 1, 4},
      {"net price", "backticks", 1, 5},
      {"sin x", "sin(...)", 1, 5},
      {"a + 4,5", "stray ','", 1, 6},
      {"(a, b)", "stray ','", 1, 3},
      {"sin((a, b))", "stray ','", 1, 7},
      {"min(a, b,)", "stray ','", 1, 9},
  });
  check_readings({
      {"(a>1) & (b>1)", "(BitAnd (Greater a 1) (Greater b 1))"},
      {"(qa & 8) > 0", "(Greater (BitAnd qa 8) 0)"},
      {"a & b and c > 0", "(And (BitAnd a b) (Greater c 0))"},
      {"(!a) < b", "(Less (Not a) b)"},
      {"a < !b", "(Less a (Not b))"},
  });
}

TEST_CASE("unfinished and unbalanced formulas are refused") {
  check_refusals<ErrorKind::Syntax>({
      {"", "empty", 1, 1},
      {" ;\n# nothing", "empty", 1, 1},
      {"a +  # more\n", "expected a value after '+'", 1, 4},
      {"a = ", "expected a value after '='", 1, 4},
      {"a * / b", "expected a value, not '/'", 1, 5},
      {"()", "expected a value, not ')'", 1, 2},
      {"min(a,, b)", "expected a value, not ','", 1, 7},
      {"2*(a + (b)", "missing ')'", 1, 3},
      {"min(a; b)", "not ';'", 1, 1},
      {"a + b)", "has no '('", 1, 6},
      {"a ? b", "missing ':'", 1, 3},
      {"(a ? b) : c", "missing ':'", 1, 4},
      {"a ? b else c", "missing ':'", 1, 3},
      {"a if b", "missing 'else'", 1, 3},
      {"a : b", "has no '?'", 1, 3},
      {"a ? (b : c)", "has no '?'", 1, 8},
      {"a else b", "has no 'if'", 1, 3},
      {"if a", "if(c, a, b)", 1, 1},
  });
}

TEST_CASE("habits from other languages get a hint") {
  check_refusals<ErrorKind::Syntax>({
      {"a + 1 = 2", "'=='", 1, 7},
      {"a = b = 2", "'=='", 1, 7},
      {"f(a + 1) = 2", "'=='", 1, 10},
      {"f(a,) = 2", "stray ','", 1, 4},
      {"if(a = 1, b, c)", "'=='", 1, 6},
      {"clip(a, lo=0, hi=1)", "by position", 1, 11},
      {"a <> b", "'!='", 1, 4},
      {"a => b", "'>='", 1, 4},
      {"a += 1", "a = a + 1", 1, 4},
      {"=a + 1", "drop the '='", 1, 1},
      {"n!", "factorial(n)", 1, 2},
      {"a xor b", "xor(a, b)", 1, 3},
      {"a AND b", "lower case", 1, 3},
      {"2 * or", "`or`", 1, 5},
  });
}

TEST_CASE("a line goes on at an open bracket or beside an operator") {
  check_readings({
      {"(a\n-b\n)", "(Subtract a b)"},
      {"(a\nif c else b)", "(Where c a b)"},
      {"(sin\n(not\na))", "(Sin (Not a))"},
      {"a *\n\n# why\nb", "(Multiply a b)"},
      {"a\n\n# why\n* b", "(Multiply a b)"},
      {"a and\r\nb\r\nor c", "(Or (And a b) c)"},
      {"k =\n1\nk", "1"},
      {"k\n= 1", "1"},
      {"c ?\na :\nb", "(Where c a b)"},
      {"c\n? a\n: b", "(Where c a b)"},
      {"a if\nc\nelse\nb", "(Where c a b)"},
      {"a\n-b", "(Subtract a b)"},
      {"k = a\n- b", "(Subtract a b)"},
      {"k = a\n−\u00A0b", "(Subtract a b)"},
      {"k = a\n+b", "(Add a b)"},
      {"k = a\n-b", "(Subtract a b)"},
      {"k = a\n-b\n-c # k\n;", "(Subtract (Subtract a b) c)"},
      {"j = c\nk = a\n-j\nk", "(Subtract a c)"},
      {"k = a; k = b\n-k; k", "(Subtract b a)"},
      {"f(v) = v\n-b\nf(a)", "(Subtract a b)"},
  });
}

TEST_CASE("otherwise a line break or a semicolon ends a statement") {
  check_readings({
      {";;k = a;\n;k;", "a"},
      {"k = a\n(k)", "a"},
      {"k = a\n!k", "(Not a)"},
      {"k = a\nnot k", "(Not a)"},
      {"k = a\n-k", "(Negate a)"},
      {"k = a\n−k", "(Negate a)"},
      {"f(v) = v\n-f(a)", "(Negate a)"},
      {"k = a\nif(c, k, b)", "(Where c a b)"},
  });
  check_refusals<ErrorKind::Syntax>({
      {"a; b", "only the last statement", 1, 1},
      {"k = 1\n  sin\n(k)", "only the last statement", 2, 3},
      {"k = 2*k\n-k", "could continue the one above", 2, 1},
      {"j = a\nk = b\n  -j", "could continue the one above", 3, 3},
      {"k = a\n-b\n-k", "could continue the one above", 2, 1},
      {"k = a\nif c else b", "no line break before 'if'", 2, 1},
      {"not\na", "expected a value after 'not'", 1, 4},
      {"a +\n* b", "expected a value, not '*'", 2, 1},
      {"k = 1\nf(v) = v", "has no value", 2, 1},
  });
}

}  // namespace
}  // namespace cuexpr::syntax::testing
