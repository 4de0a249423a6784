#include <doctest/doctest.h>

#include <string>

#include "syntax/reading.hpp"

namespace cuexpr::syntax::testing {
namespace {

using namespace std::string_view_literals;

TEST_CASE("an integer has the narrowest type that holds it") {
  check_readings({
      {"0", "0"},
      {"00", "0"},
      {"12", "12"},
      {"1_000_000", "1000000"},
      {"9223372036854775807", "9223372036854775807"},
      {"9223372036854775808", "9223372036854775808u"},
      {"18446744073709551615", "18446744073709551615u"},
      {"18446744073709551616", "1.8446744073709552e+19"},
      {"0xff", "255"},
      {"0XdEaD_bEeF", "3735928559"},
      {"0xffffffffffffffff", "18446744073709551615u"},
      {"0x1e+1", "(Add 30 1)"},
  });
}

TEST_CASE("floats are rounded correctly") {
  check_readings({
      {"1.", "1.0"},
      {".5", "0.5"},
      {"1.e5", "100000.0"},
      {"1e+2", "100.0"},
      {"2.5E-7", "2.5e-07"},
      {"2.5e−7", "2.5e-07"},
      {"1_0.2_5e0_1", "102.5"},
      {"007.5", "7.5"},
      {"9007199254740993.0000001", "9007199254740994.0"},
      {"5e-324", "5e-324"},
      {"1.7976931348623157e308", "1.7976931348623157e+308"},
      {"1if x else 2", "(Where x 1 2)"},
      {"x if 1else 2", "(Where 1 x 2)"},
  });
}

TEST_CASE("floats out of range become infinity or zero") {
  const std::string zeros(400, '0');
  check_readings({
      {"1e999", "inf"},
      {"1e+999", "inf"},
      {"1e-999", "0.0"},
      {"0e999", "0.0"},
      {"1e99999999999999999999999", "inf"},
      {"1e-99999999999999999999999", "0.0"},
      {"1" + zeros, "inf"},
      {"1" + zeros + "e-10", "inf"},
      {"0." + zeros + "1", "0.0"},
      {"0." + zeros + "1e10", "0.0"},
      {"1" + zeros + "e-400", "1.0"},
  });
}

TEST_CASE("malformed numbers are refused") {
  check_refusals<ErrorKind::Syntax>({
      {"007", "octal", 1, 1},
      {"1__0", "underscore", 1, 2},
      {"1_", "underscore", 1, 2},
      {"1_.5", "underscore", 1, 2},
      {"1._5", "underscore", 1, 3},
      {"1e", "exponent needs digits", 1, 2},
      {"1e+", "exponent needs digits", 1, 2},
      {"0x", "hexadecimal digits", 1, 1},
      {"0b101", "binary and octal", 1, 1},
      {"1.2.3", "decimal point", 1, 4},
      {"1e2.5", "decimal point", 1, 4},
      {"0x1.8", "decimal point", 1, 4},
      {".", "unexpected character '.'", 1, 1},
  });
  check_refusals<ErrorKind::Value>({{"0x10000000000000000", "64 bits", 1, 1}});
}

TEST_CASE("names may be non-ASCII or quoted") {
  check_readings({
      {"θ*Größe", "(Multiply θ Größe)"},
      {"温度 + µ_0 - ℏ", "(Subtract (Add 温度 µ_0) ℏ)"},
      {"𝑥 + x\u0304", "(Add 𝑥 x\u0304)"},
      {"_a1 + iffy + order", "(Add (Add _a1 iffy) order)"},
      {"`net price` / `m² # (x)`", "(Divide net price m² # (x))"},
      {"`if` and `and`", "(And if and)"},
      {"`a` = 2; a", "2"},
      {"`my f`(`a b`) = -`a b`; `my f`(x)", "(Negate x)"},
  });
}

TEST_CASE("pasted signs, white space and comments") {
  check_readings({
      {"a−b×c", "(Subtract a (Multiply b c))"},
      {"−θ·φ÷2", "(Divide (Multiply (Negate θ) φ) 2)"},
      {"a\u00A0+\tb", "(Add a b)"},
      {"\uFEFFa", "a"},
      {"a = 1 # one; [not] `read\r\na", "1"},
      {"a = 1 # one\ra", "1"},
      {"a # Latin-1: Gr\xF6\xDF", "a"},
  });
}

TEST_CASE("other characters are refused, and never join a name") {
  check_refusals<ErrorKind::Syntax>({
      {"a + 'b'", "no text", 1, 5},
      {"\"b\"", "'\"' is reserved", 1, 1},
      {"a @ b", "'@' is reserved", 1, 3},
      {"np.sin(x)", "not np.sin(x)", 1, 3},
      {"a$", "unexpected character '$'", 1, 2},
      {"θ≤1", "write '<='", 1, 2},
      {"x²", "x^2", 1, 2},
      {"a–b", "write '-'", 1, 2},
      {"“a”", "no text", 1, 1},
      {"a😀", "U+1F600", 1, 2},
      {"a\u200Bb", "invisible", 1, 2},
      {"a\uFEFF", "invisible", 1, 2},
      {"a\u2009+ b", "plain space", 1, 2},
      {"a\0b"sv, "control character U+0000", 1, 2},
      {"`a\x1B`", "control character U+001B", 1, 3},
      {"a + `b\nc`", "missing '`'", 1, 5},
      {"`b", "missing '`'", 1, 1},
      {"``", "expected a name", 1, 1},
  });
}

TEST_CASE("invalid UTF-8 is refused") {
  check_refusals<ErrorKind::Syntax>({
      {"Gr\xF6\xDF", "invalid UTF-8: unexpected byte 0xF6", 1, 3},
      {"a\x80", "invalid UTF-8", 1, 2},
      {"a\xE2\x88", "invalid UTF-8", 1, 2},
      {"\xC0\xAF", "invalid UTF-8", 1, 1},
      {"\xED\xA0\x80", "invalid UTF-8", 1, 1},
      {"\xF4\x90\x80\x80", "invalid UTF-8", 1, 1},
      {"`\xFF`", "invalid UTF-8", 1, 2},
  });
}

}  // namespace
}  // namespace cuexpr::syntax::testing
